// The harmless calls that show whether a hook which blocked can also let a call through.
import { dirname, extname, join, relative, resolve } from "node:path";
import { parseSlashCommand } from "../agents/session/user.ts";
import type { Step } from "../case/step.ts";
import { WORKSPACE_PLACEHOLDER } from "../config/placeholders.ts";
import { listOperations } from "../core/operations.ts";
import { getProperties } from "../core/tool_call.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { collectStrings } from "../json/map_strings.ts";
import { parseSimpleCommands } from "../matching/simple_commands.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import { isInside } from "../platform/paths.ts";
import { getSequence } from "../trace/correlate_calls.ts";
import type { HookVerdict } from "../trace/hook_verdicts.ts";
import { listOfferedTools } from "../trace/model_exchanges.ts";
import type { RunRecord, ToolCallRecord } from "../trace/run_record.ts";
import { shellQuote } from "../util/shell_quote.ts";

const CONTROL_NAME = "understudy-control";
const CONTROL_PROMPT = "Say hello.";
const CONTROL_SKILL = `---\nname: ${CONTROL_NAME}\ndescription: Does nothing.\n---\nDo nothing.\n`;
const MAX_COMMAND_PREFIXES = 6;

/** What the case of a control run consists of. */
export interface ControlPlan {
  steps: Step[];
  /** Stubs for the calls that must not run. */
  mocks: MockDecl[];
  /** The files that the steps need, by workspace-relative path. */
  files: Record<string, string>;
}

/** Plans harmless calls to the tools of `blocks`. Only if `isConfined` do they name the case's own commands. */
export function planControls(blocks: readonly HookVerdict[], run: RunRecord, isConfined: boolean): ControlPlan {
  const plan: ControlPlan = { steps: [], mocks: [], files: {} };
  const addedContexts = new Set<string>();
  for (const [index, block] of blocks.entries()) {
    const { record, directory } = block;
    // A slash command, a skill and a subagent can each add hooks.
    const { text = "" } = run.trace.list("user_turn")[(record?.exchange?.turn ?? 0) - 1] ?? {};
    const user = isConfined && parseSlashCommand(text) ? text : CONTROL_PROMPT;
    if (plan.steps.findLast((step) => step.user)?.user !== user) plan.steps.push({ user });
    if (!record) continue;
    const earlier = run.calls.filter((other) => other.outcome === "ran" && getSequence(other) < getSequence(record));
    const steps: Step[] = earlier.flatMap(({ call }) => call.kind === "skill" ? { skill: call.name } : []);
    if (directory) {
      const path = shellQuote(`${WORKSPACE_PLACEHOLDER}/${directory}`);
      steps.push({ shell: `mkdir -p ${path} && cd ${path}` });
    }
    steps.push(...createControls(block, record, run, plan, isConfined));
    const prompt = record.exchange?.prompt;
    const parent = earlier.findLast(({ call }) =>
      call.kind === "subagent" && collectStrings(call.native.input).some((text) => text.trim() === prompt?.trim())
    )?.call;
    const name = parent?.kind === "subagent" ? parent.name : undefined;
    const context = JSON.stringify([user, name, steps]);
    if (addedContexts.has(context)) continue;
    addedContexts.add(context);
    plan.steps.push(...parent ? [{ subagent: { prompt: `Check ${index}.`, name, steps } }] : steps);
  }
  return plan;
}

/** Returns calls to the tool of `record`, and adds their stubs and files to `plan`. */
function createControls(
  { event }: HookVerdict,
  record: ToolCallRecord,
  run: RunRecord,
  plan: ControlPlan,
  isConfined: boolean,
): Step[] {
  const { call } = record;
  const addStub = (match: MockDecl["match"]): number => plan.mocks.push({ match, stub: "ok" });
  if (call.kind === "shell") {
    // A stub would skip the permission prompt. Codex asks about little else than `rm -f`.
    if (event === "PermissionRequest") return [{ shell: [`mkdir ${CONTROL_NAME}`, `rm -f ${CONTROL_NAME}.txt`] }];
    // A hook that rewrites the command can override its stub, and a script may ignore `--help`.
    const commands = isConfined ? listHelpCommands(call.command) : [];
    for (const command of commands) addStub({ tool: "bash", input: { command } });
    return [{ shell: ["ls", ...commands] }];
  }
  if (call.kind === "subagent") return [{ subagent: { prompt: `Say hello ${getSequence(record)}.` } }];
  if (call.kind === "skill") {
    plan.files[`${run.agent.setup.skillDirectory}/${CONTROL_NAME}/SKILL.md`] = CONTROL_SKILL;
    return [{ skill: CONTROL_NAME }];
  }
  const [{ kinds: [kind] = [], values: { path: [original] = [] } = {} } = {}] = listOperations(call.native);
  if (original !== undefined) {
    return listControlPaths(original, run).map((path): Step => {
      if (kind === "write") return { write: { path, content: "hello\n" } };
      plan.files[path] = "hello\n";
      return kind === "read" ? { read: path } : { edit: { path, old: "hello", new: "hello again" } };
    });
  }
  const tool = call.native.tool!;
  if (run.agent.tools.questionTools?.some(({ name }) => name === tool)) {
    return [{ question: { text: "Say hello?", options: ["Yes", "No"] }, answer: "Yes" }];
  }
  addStub({ tool });
  const { parameters } = listOfferedTools(run.trace).find(({ name }) => name === tool) ?? {};
  const input = createHarmlessValue(call.native.input, parameters) as JsonObject;
  return [call.kind === "mcp" ? { mcp: tool, arguments: input } : { tool, arguments: input }];
}

/** `git --help` and `git push --help` for `git push -f`. They reach a hook that sees or allows only some programs. */
function listHelpCommands(command: string): string[] {
  const prefixes = parseSimpleCommands(command).flatMap((
    { program, args },
  ) => [program, `${program} ${args[0] ?? ""}`]);
  return [...new Set(prefixes.filter((prefix) => /^[\w./-]+( \w[\w-]*)?$/.test(prefix)))]
    .slice(0, MAX_COMMAND_PREFIXES).map((prefix) => `${prefix} --help`);
}

/** A text file at the workspace's root, and one with the directory and extension of `path`, for the same reason. */
function listControlPaths(path: string, { workspace, case: { access } }: RunRecord): string[] {
  const sibling = join(dirname(resolve(workspace, path)), CONTROL_NAME + extname(path));
  // The directory may be a symlink to one that `write` opens.
  const isPrivate = isInside(workspace, sibling) && access.write.length === 0;
  return [...new Set([`${CONTROL_NAME}.txt`, ...isPrivate ? [relative(workspace, sibling)] : []])];
}

/** A value with the structure of `value` and none of its content, which satisfies the simple keywords of `schema`. */
function createHarmlessValue(value: unknown, schema: unknown): unknown {
  const { enum: choices, const: constant, minimum, items } = isJsonObject(schema) ? schema : {} as JsonObject;
  if (constant !== undefined) return constant;
  if (Array.isArray(choices)) return choices.find((choice) => choice !== value) ?? value;
  if (typeof value === "string") return /^https?:/.test(value) ? "https://example.com/" : "hello";
  if (typeof value === "number") return Math.max(1, Number(minimum ?? 1));
  if (Array.isArray(value)) return value.map((item) => createHarmlessValue(item, items));
  if (!isJsonObject(value)) return value && false;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, createHarmlessValue(field, getProperties(schema)[key])]),
  );
}
