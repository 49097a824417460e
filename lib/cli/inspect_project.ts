import { join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { AGENTS } from "../agents/registry.ts";
import { tryStat } from "../platform/files.ts";
import { findProgram } from "../platform/find_program.ts";
import { tryReadDirectory } from "../platform/paths.ts";

/** What a project has that a first case can test. Paths are relative to it. */
export interface ProjectInfo {
  /** The installed agents that it is set up for, or all that are installed if it is set up for none. */
  agents: AgentAdapter[];
  /** Those that it is set up for, and that are not installed. */
  missing: AgentAdapter[];
  /** Its hooks, rules, skills and commands. */
  setUp: string[];
  plugins: string[];
}

/** Inspects the current directory and PATH. */
export function inspectProject(): ProjectInfo {
  const listSubdirectories = (directory: string): string[] =>
    tryReadDirectory(directory).filter(({ isDirectory }) => isDirectory).map(({ name }) => join(directory, name))
      .sort();
  // Any directory may hold "commands" or "skills", so only a manifest counts.
  const isPluginOf = ({ setup: { pluginManifests = [], hasOwnManifest } }: AgentAdapter, directory: string): boolean =>
    hasOwnManifest?.(directory) ??
      pluginManifests.some((path) => /(plugin|extension)\.json$/.test(path) && tryStat(join(directory, path)));
  const directories = [
    ".",
    ...listSubdirectories("."),
    ...listSubdirectories("plugins"),
    ...listSubdirectories("external_plugins"),
    ...listSubdirectories("packages"),
  ];
  const found = directories.filter((directory) => AGENTS.some((agent) => isPluginOf(agent, directory)));
  const listSetupPaths = ({ setup: { paths = [] } }: AgentAdapter): string[] => paths.filter(tryStat);
  // An agent's first manifest is its own. It loads another agent's plugins only in part.
  const hasNativePlugin = ({ setup: { pluginManifests, hasOwnManifest } }: AgentAdapter): boolean =>
    found.some((directory) =>
      hasOwnManifest?.(directory) ?? (pluginManifests && tryStat(join(directory, pluginManifests[0])))
    );
  const configured = AGENTS.filter((agent) => listSetupPaths(agent).length > 0 || hasNativePlugin(agent));
  const filterInstalled = (agents: readonly AgentAdapter[]): AgentAdapter[] =>
    agents.filter(({ program }) => findProgram(program));
  const compatible = AGENTS.filter((agent) =>
    configured.length === 0 || found.some((directory) => isPluginOf(agent, directory))
  );
  const candidates = filterInstalled(configured).length > 0
    ? filterInstalled(configured)
    : filterInstalled(compatible).slice(0, found.length > 0 ? 1 : undefined);
  // Every agent of a suite gets every plugin.
  const pluginAgents = candidates.filter((agent) => found.some((directory) => isPluginOf(agent, directory)));
  const plugins = found.filter((directory) => pluginAgents.length > 0 && isPluginOf(pluginAgents[0], directory));
  return {
    agents: candidates.filter((agent) => plugins.every((directory) => isPluginOf(agent, directory))),
    missing: configured.filter((agent) => !candidates.includes(agent)),
    setUp: AGENTS.flatMap(listSetupPaths),
    plugins,
  };
}
