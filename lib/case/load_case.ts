import { dirname, join, resolve } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { assertValidSource, type ValidationIssue } from "../config/schema/validate.ts";
import { parsePlaybook } from "../llm/playbook/parse_playbook.ts";
import type { Playbook } from "../llm/playbook/playbook.ts";
import { nameMocks } from "../mocks/engine/declarations.ts";
import { readStubs } from "../mocks/formats/stub_files.ts";
import { createRelativeReader, readText, resolveBeside, tryStat } from "../platform/files.ts";
import { hasReplies, isJudged } from "./case.ts";
import { type CompiledSteps, compileSteps, scriptsModel } from "./compile_steps.ts";
import { loadMachine, type Machine, validatePlaceholders } from "./load_machine.ts";
import { loadServers, type Servers, validateMcpToolNames } from "./load_servers.ts";
import { getCaseName, type ParsedCase } from "./parse_case.ts";
import { type LoadedPlugins, loadPlugins } from "./plugins/load_plugins.ts";
import { validateAgentCapabilities } from "./validate_capabilities.ts";
import { validateObservability } from "./validate_observability.ts";
import { validateSteps } from "./validate_steps.ts";

/** A case with every path resolved and every file read. Apart from `source`, it is JSON data. */
export interface LoadedCase extends Omit<ParsedCase, "inherited">, Machine, LoadedPlugins {
  name: string;
  /** Absent for a live run. */
  playbook?: Playbook;
  /** The path in `llm`, if that is a path. */
  playbookPath?: string;
  compiled?: CompiledSteps;
  workspace?: string;
  servers: Servers;
  /** Files to add to the workspace. */
  files?: Record<string, string>;
  skill?: { directory: string; instructions: string };
}

/** Why a case is loaded. `validate` rejects what a run would, but allows a case for `check` or `--live` to omit `llm`. */
export type Purpose = "validate" | "offline" | "live" | "record";

/** Reads the files that a case references. Throws an `InputError` with all that prevents `purpose` on `agent`. */
export async function loadCase(
  parsed: ParsedCase,
  purpose: Purpose,
  agent?: AgentAdapter,
): Promise<LoadedCase> {
  const { source, data } = parsed;
  const isScripted = purpose === "validate" || purpose === "offline";
  const issues: ValidationIssue[] = [];
  const addIssue = (code: string, key: string, message: string): void =>
    void issues.push({ code, path: [key], message });
  const findPath = (key: "workspace" | "skill" | "llm", suffix = ""): string | undefined => {
    const value = data[key];
    if (typeof value !== "string") return undefined;
    const path = join(resolveBeside(source.file, value), suffix);
    if (tryStat(path)?.isDirectory === (key === "workspace")) return path;
    const hint = key === "llm" ? ": write it, or make it with run --live --record" : "";
    addIssue("path_not_found", key, `there is no ${key === "workspace" ? "folder" : "file"} at ${path}${hint}`);
  };

  const workspace = findPath("workspace");
  const skillFile = findPath("skill", "SKILL.md");
  const playbookFile = isScripted ? findPath("llm") : undefined;
  if (data.user != null) {
    addIssue("unsupported_feature", "user", "a simulated user is not supported: it needs a second model");
  }
  // If `llm` or a live model supplies the replies, steps supply only the user's turns.
  const stepsReply = data.steps !== undefined && (scriptsModel(data.steps) || isScripted && !hasReplies(data.llm));
  if (!stepsReply && (data.evals ?? []).every(isJudged)) {
    addIssue("nothing_to_evaluate", "evals", "has nothing that can be scored without a judging model");
  }
  const inlinePlaybook = typeof data.llm === "object" ? data.llm : undefined;
  const { compiled, playbook: stepsPlaybook } = data.steps
    ? compileSteps(data.steps, inlinePlaybook?.match ?? [], issues)
    : {};
  if (compiled) issues.push(...validateSteps(data, compiled, parsed.mocks, !isScripted));
  const servers = await loadServers(data, source.file, issues);
  issues.push(...validateMcpToolNames(servers, data, compiled));
  const ownMocks = readStubs(data.mocks ?? [], createRelativeReader(source.file), ["mocks"], issues);
  const machine = await loadMachine(parsed, isScripted, agent, issues);
  const plugins = await loadPlugins(parsed, { ...machine, workspace: workspace && resolve(workspace) }, agent, issues);
  if (agent && !agent.command && !compiled && !data.input?.trim()) {
    addIssue("missing_key", "input", "is missing: the agent needs a prompt");
  }
  if (agent) {
    issues.push(...validateAgentCapabilities(agent, data, compiled));
    const diagnostic = workspace && agent.setup.checkWorkspace?.(workspace);
    if (diagnostic) addIssue(diagnostic.code, "workspace", diagnostic.message);
  }
  if (purpose === "offline" && !compiled && data.llm === undefined) {
    addIssue(
      "missing_key",
      "llm",
      "is missing: script the model's replies, or pass --live to use and pay for a real model",
    );
  }
  if (purpose === "record" && typeof data.llm !== "string") {
    addIssue("missing_key", "llm", "must be the path of the playbook that --record is to write");
  }
  assertValidSource(source, issues);

  const playbook = playbookFile
    ? parsePlaybook(readText(playbookFile), playbookFile)
    : isScripted
    ? inlinePlaybook
    : undefined;
  assertValidSource(
    source,
    validatePlaceholders({ ...data, llm: playbook }, ["llm", "steps", "mcp", "evals"], Object.keys(machine.env)),
  );
  const fullPlaybook = stepsReply ? { ...playbook, ...stepsPlaybook } : playbook;
  if (agent) {
    assertValidSource(source, validateObservability(agent, parsed, fullPlaybook, workspace && resolve(workspace)));
  }
  return {
    ...{ source, data, ...machine },
    name: getCaseName(source),
    playbook: fullPlaybook,
    playbookPath: typeof data.llm === "string" ? resolveBeside(source.file, data.llm) : undefined,
    compiled: stepsReply ? compiled : compiled && { ...compiled, turnOffsets: undefined },
    mocks: nameMocks([...parsed.mocks.decls.slice(0, parsed.mocks.decls.length - ownMocks.length), ...ownMocks]),
    workspace: workspace && resolve(workspace),
    skill: skillFile === undefined
      ? undefined
      : { directory: resolve(dirname(skillFile)), instructions: stripFrontMatter(readText(skillFile)) },
    ...{ ...plugins, servers },
  };
}

function stripFrontMatter(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/^---\n(.*?\n)?---(\n|$)/s, "").trim();
}
