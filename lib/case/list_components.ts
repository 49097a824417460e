import { basename, dirname, join, relative } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import type { AgentInventory, Component, Declaration, SetupRoots } from "../agents/inventory/component.ts";
import { assignIds } from "../agents/inventory/ids.ts";
import type { LoadedCase } from "./load_case.ts";

/** What the set-up of `loaded` declares for `agent`. `list` replaces the listing of the user's own files. */
export async function listComponents(
  loaded: LoadedCase,
  { setup }: AgentAdapter,
  list = (inventory: AgentInventory, roots: SetupRoots): Declaration[] => inventory.listComponents(roots),
): Promise<Component[]> {
  const roots = getSetupRoots(loaded);
  if (!roots || !setup.importInventory) return [];
  const components = assignIds(list(await setup.importInventory(), roots));
  return [...components, ...loaded.missingPlugins ?? []].map((component) => ({
    ...component,
    ...loaded.untested.includes(component.id) && { isAccepted: true },
    ...component.kind === "mcp_server" && Object.hasOwn(loaded.servers, component.name) &&
      { inactiveReason: "the case's mcp replaces it", defect: undefined },
  }));
}

/** The user's own directories in `loaded`, if it has any. */
export function getSetupRoots({ workspace, home, managedSettings: file, plugins }: LoadedCase): SetupRoots | undefined {
  if (!workspace && !home && !file && plugins.length === 0) return undefined;
  return {
    workspace: workspace ? { directory: workspace, scope: "workspace" } : undefined,
    home: home ? { directory: home, scope: "home" } : undefined,
    managed: file ? { directory: dirname(file), scope: "managed", file: basename(file) } : undefined,
    plugins: plugins.map(({ name, directory, marketplace: { original } = {} }) => ({
      ...{ directory, scope: "plugin", plugin: name },
      entry: original && { path: relative(directory, join(original.directory, original.file)), index: original.index },
    })),
  };
}
