import { join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import type { Component, Declaration } from "../agents/inventory/component.ts";
import { listComponents } from "../case/list_components.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { readTextIfFile } from "../workspace/agent_files.ts";
import type { RunEnvironment } from "./run_environment.ts";

/**
 * What the set-up declares once `setup` has run. A file that `setup` did not change keeps the location of the user's own.
 * `listedCase` is `loaded`, with the run's workspace and HOME if it has none and `setup` may have written to them.
 */
export async function listRunComponents(
  loaded: LoadedCase,
  agent: AgentAdapter,
  { home, workspace, locateFile }: RunEnvironment,
): Promise<{ components: Component[]; listedCase: LoadedCase }> {
  if (loaded.setup.length === 0) return { components: await listComponents(loaded, agent), listedCase: loaded };
  const locate = (path: string): string | undefined => {
    const location = locateFile(path);
    return "path" in location ? location.path : undefined;
  };
  const readFile = (file?: string): string | undefined => file && readTextIfFile(file);
  const copies = { workspace: locate(workspace)!, home };
  const listedCase = { ...loaded, workspace: loaded.workspace ?? copies.workspace, home: loaded.home ?? home };
  /** The file of `declaration` in `directories`, if it has the text that the agent finds. */
  const findCurrentFile = ({ scope, path, location }: Declaration, directories: typeof copies): string | undefined => {
    if (scope !== "workspace" && scope !== "home") return location.file;
    const file = join(directories[scope], path);
    return readFile(file) === readFile(locate(join({ workspace, home }[scope], path))) ? file : undefined;
  };
  const components = await listComponents(listedCase, agent, (inventory, roots) => [
    ...inventory.listComponents({
      ...roots,
      workspace: { directory: copies.workspace, scope: "workspace" },
      home: { directory: home, scope: "home" },
    }).filter((declaration) => findCurrentFile(declaration, copies)).map((declaration) => {
      const { location } = declaration;
      return {
        ...declaration,
        location: { ...location, file: findCurrentFile(declaration, listedCase) ?? location.file },
      };
    }),
    // A symlink that leaves the workspace has another target in the copy, which is not at the workspace's path.
    ...inventory.listComponents(roots)
      .filter((declaration) => !findCurrentFile(declaration, copies) && findCurrentFile(declaration, listedCase)),
  ]);
  return { components, listedCase };
}
