import type { AgentAdapter } from "../agents/agent.ts";
import { INHERITED_VARIABLES, readVariables } from "../agents/environment.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTableOptions } from "./mount_table.ts";
import {
  listChildVenvDependencies,
  listCommandDependencies,
  listProgramDependencies,
  listSearchPathDependencies,
  listVenvDependencies,
} from "./dependencies.ts";
import type { Sandbox } from "./sandbox.ts";

/** By the value of PATH, which is searched once however many cases share it. */
const searchPathDependencies = new Map<string, string[]>();

/** By adapter and workspace. An adapter lasts for one list of jobs. */
const commandDependencies = new WeakMap<AgentAdapter, Map<string | undefined, string[]>>();

/** The host's paths that `program` may reach when it runs for `loaded`. */
export function createMountOptions(
  sandbox: Sandbox,
  loaded: LoadedCase,
  program: AgentAdapter,
): Required<Omit<MountTableOptions, "scratch" | "workspace">> {
  const { access: { read, write }, workspace } = loaded;
  const { PATH = "", DENO_DIR, VIRTUAL_ENV } = {
    ...readVariables(INHERITED_VARIABLES),
    ...program.command?.env,
    ...loaded.env,
  };
  if (!searchPathDependencies.has(PATH)) {
    searchPathDependencies.set(PATH, [
      ...new Set([...listSearchPathDependencies(PATH), ...listProgramDependencies(runtime.execPath())]),
    ]);
  }
  const byWorkspace = commandDependencies.get(program) ?? new Map();
  commandDependencies.set(program, byWorkspace);
  if (program.command && !byWorkspace.has(workspace)) {
    byWorkspace.set(workspace, listCommandDependencies([program.program, ...program.command.getArguments(workspace)]));
  }
  return {
    read,
    write,
    hidden: [runtime.env("HOME") ?? "/"].filter((home) => home !== "/"),
    referenced: byWorkspace.get(workspace) ?? [],
    implicit: [
      ...sandbox.system,
      ...searchPathDependencies.get(PATH)!,
      ...listProgramDependencies(program.program),
      ...[DENO_DIR, VIRTUAL_ENV].filter(Boolean),
      ...[...read, ...VIRTUAL_ENV ? [VIRTUAL_ENV] : []].flatMap(listVenvDependencies),
      ...workspace ? listChildVenvDependencies(workspace) : [],
    ],
  };
}
