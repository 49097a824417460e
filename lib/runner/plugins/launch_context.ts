import type { LaunchContext } from "../../agents/agent.ts";
import type { LoadedCase } from "../../case/load_case.ts";
import type { RunPlugins } from "../../workspace/plugins/prepare_plugins.ts";

/** What an agent's launch must know about the plugins of a run. */
export function createPluginContext(
  { plugins, installation, replacedPluginIds }: LoadedCase,
  { directories }: RunPlugins,
): Pick<LaunchContext, "plugins" | "marketplaces" | "replacedPluginIds" | "workspacePlugins"> {
  return {
    plugins: directories.filter((_, index) => plugins[index].mode === "copy"),
    marketplaces: installation?.marketplaces,
    replacedPluginIds,
    workspacePlugins: directories.filter((_, index) => plugins[index].mode === "workspace"),
  };
}
