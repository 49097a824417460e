// Each kind of part, broken in each way. A cell is a function of an agent's format and name. It returns a row, or the
// reason why that agent has none. A row has:
// - `files`, by path. A list is the pieces of one text, and a `SymbolicLink` is created as one.
// - `part`, a text that a failure of the run must contain.
// - `start`, if the part stops the agent or hides other parts. Rows with the same `start` share a run.
// - `tolerated`, if the agent loads the part anyway: the reason.
import { REAL_SERVER } from "../../support/mcp.ts";

export const KINDS = ["hook", "rule", "skill", "command", "subagent", "mcp_server", "instructions"];
export const FAULTS = ["missing file", "invalid syntax", "unknown event", "crash", "hang"];

/** The `start` of the rows that need the run to time out. */
export const TIMEOUT_START = "timeout";

export class SymbolicLink extends String {}

const NO_EVENTS = "only a hook has an event";
const NOT_A_PROGRAM = "it is text, and the agent does not execute it when it loads";

/** What differs from the cells below, by `AGENT KIND FAULT`. */
const EXCEPTIONS = {
  "codex hook invalid syntax": { start: "invalid hooks file", part: ".codex/hooks.json:1" },
  "codex rule invalid syntax": { start: "invalid rules file", part: "own.rules:1" },
  "codex mcp_server invalid syntax": { start: "invalid configuration", part: "mcp_servers.invalid" },
  "copilot mcp_server hang": { start: TIMEOUT_START },
  "opencode rule invalid syntax": { start: "invalid configuration" },
  "opencode mcp_server invalid syntax": { start: "invalid configuration", part: "mcp.invalid" },
  "opencode command invalid syntax": { tolerated: "the front matter becomes a part of the prompt" },
  "pi hook invalid syntax": { start: "invalid extension" },
};

const createFileCells = (kind) => ({
  "missing file": (format) => {
    const path = format[kind].getPath(`missing-${kind}`);
    return { files: { [path]: new SymbolicLink("nowhere") }, part: `${path}:1` };
  },
  "invalid syntax": ({ [kind]: { getPath, invalidPath = getPath(`invalid-${kind}`), invalidText } }) =>
    invalidText ? { files: { [invalidPath]: invalidText }, part: `${invalidPath}:` } : "any text is valid",
  "unknown event": () => NO_EVENTS,
  crash: () => NOT_A_PROGRAM,
  hang: () => NOT_A_PROGRAM,
});

const createServerRow = (format, name, command, options?) => ({
  files: format.mcp_server(name, command, options),
  part: `mcp_server:${name}`,
});

const TABLE = {
  hook: {
    "missing file": ({ hook, referToModule }) => ({
      files: hook?.({ command: "./missing.sh" }) ?? referToModule("./missing.js"),
      part: hook ? "missing.sh" : "missing.js",
    }),
    "invalid syntax": ({ hook, module }) =>
      hook ? { files: hook({}), part: ":command-" } : { files: module("invalid", "(("), part: "invalid.js:1" },
    "unknown event": ({ hook, module }) => ({
      files: hook?.({ command: "sh unknown.sh" }, "BeforeLunch") ?? module("unknown", "() => {}", "BeforeLunch"),
      part: hook ? "unknown.sh" : "unknown.js:1",
    }),
    crash: ({ hook, module, crashEvent }) =>
      hook
        ? { files: { ...hook({ command: "sh crash.sh" }), "crash.sh": "exit 1" }, part: "crash.sh" }
        : { files: module("crash", "() => null.field", crashEvent), part: "crash.js" },
    hang: ({ hook, module, oneSecond }) =>
      hook
        ? { files: { ...hook({ command: "sh hang.sh", ...oneSecond }), "hang.sh": "exec sleep 9" }, part: "hang.sh" }
        : { files: module("hang", "() => new Promise(() => {})"), part: "hang.js", start: TIMEOUT_START },
  },
  rule: {
    "missing file": (_, agent) =>
      agent === "gemini"
        ? { files: { ".gemini/settings.json": { policyPaths: ["missing.toml"] } }, part: "missing.toml" }
        : "no setting refers to a file of rules",
    "invalid syntax": ({ rule, invalidRule }) => ({ files: rule(invalidRule), part: "broken" }),
    "unknown event": () => NO_EVENTS,
    crash: () => NOT_A_PROGRAM,
    hang: () => NOT_A_PROGRAM,
  },
  skill: createFileCells("skill"),
  command: createFileCells("command"),
  subagent: createFileCells("subagent"),
  mcp_server: {
    "missing file": (format) => createServerRow(format, "missing", ["./missing-server"]),
    "invalid syntax": (format) => createServerRow(format, "invalid", []),
    "unknown event": () => NO_EVENTS,
    crash: (format) => createServerRow(format, "crash", ["sh", "-c", "echo No database. >&2; exit 3"]),
    hang: (format) => ({
      ...createServerRow(format, "hang", ["sh", "-c", "cat > /dev/null"], format.serverTimeout),
      env: format.serverTimeoutEnv,
    }),
  },
  instructions: createFileCells("instructions"),
};

/** The row for `agent`, or the reason why it has none. */
export function getCell(agent, format, kind, fault) {
  const cell = typeof format[kind] === "string" ? format[kind] : TABLE[kind][fault](format, agent);
  return typeof cell === "string" ? cell : { ...cell, ...EXCEPTIONS[`${agent} ${kind} ${fault}`] };
}

/** The files of an intact part of `kind`. */
export function createIntactPart(format, kind) {
  if (kind === "hook") return format.hook?.({ command: "true" }) ?? format.module("intact", "() => {}");
  if (kind === "rule") return format.rule(format.validRule);
  if (kind !== "mcp_server") {
    return { [format[kind].getPath(`intact-${kind}`)]: format[kind].getText(`intact-${kind}`) };
  }
  return { ...format.mcp_server("intact", ["node", "server.cjs"]), "server.cjs": Deno.readTextFileSync(REAL_SERVER) };
}
