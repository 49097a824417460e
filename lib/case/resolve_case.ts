import type { AgentAdapter } from "../agents/agent.ts";
import { resolvePlaceholders, WORKSPACE_PLACEHOLDER } from "../config/placeholders.ts";
import { mapStrings } from "../json/map_strings.ts";
import { bindScope } from "../mocks/engine/match_scope.ts";
import { escapeRegex } from "../util/text.ts";
import { addCompactionUsage } from "./compile_steps.ts";
import type { LoadedCase } from "./load_case.ts";
import { listScriptedCalls } from "./scripted_calls.ts";

/** A case for one run: its placeholders are resolved, and its playbook suits the agent. */
export type ResolvedCase = Readonly<LoadedCase>;

/** How a recording refers to the other directories of its run. */
const RUN_DIRECTORY_REFERENCE = new RegExp(
  String.raw`${escapeRegex(WORKSPACE_PLACEHOLDER)}/\.\.(?=/(home|skill|kit|tmp)(?![\w.-]))`,
  "g",
);

/** Resolves `loaded` for `agent`, which sees its workspace at `workspace`. `root` is the run's directory. */
export function resolveCase(
  loaded: LoadedCase,
  agent: AgentAdapter,
  { workspace, home, root }: { workspace: string; home: string; root: string },
): ResolvedCase {
  const { data, mocks, playbook, servers, compiled, args, playbookPath } = loaded;
  const env = resolveEnvPlaceholders(loaded, workspace);
  const relocated = playbookPath
    ? mapStrings(playbook, (text) => text.replace(RUN_DIRECTORY_REFERENCE, () => root))
    : playbook;
  const resolved = resolvePlaceholders(
    { data, mocks, servers, compiled, args, playbook: relocated },
    workspace,
    env,
  );
  if (compiled && resolved.playbook) {
    resolved.playbook = addCompactionUsage(resolved.playbook, compiled, agent.conversation?.compactionTokens);
  }
  const scriptedCalls = agent.tools.adaptCall && listScriptedCalls(resolved.playbook);
  resolved.mocks = { ...resolved.mocks, decls: bindScope(resolved.mocks.decls, { workspace, home, scriptedCalls }) };
  return { ...loaded, ...resolved, env, data: { ...resolved.data, input: data.input } };
}

/** The case's `env` for an agent that sees its workspace at `workspace`. The user's own values stay as they are. */
export function resolveEnvPlaceholders({ env, secrets }: LoadedCase, workspace: string): Record<string, string> {
  return { ...resolvePlaceholders(env, workspace), ...secrets };
}
