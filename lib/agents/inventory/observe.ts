// The observations that do not depend on the agent.
import { join, relative } from "node:path";
import { tryRealPath } from "../../platform/paths.ts";
import type { Component, InventoryEvidence, Observation, Origin } from "./component.ts";
import { readComponentFile } from "./markdown_files.ts";

export const LOADED: Observation = { status: "loaded" };
export const DROPPED: Observation = { status: "dropped" };

/** Whether the agent's own list of `names` has `name`. Without a list, there is no evidence. */
export function observeName(name: string, names: readonly unknown[] | undefined): Observation | undefined {
  return names && (names.includes(name) ? LOADED : DROPPED);
}

/**
 * Whether the model received a line of an instruction file. Agents remove comments, expand `@` imports and cut long
 * files, so a file with no other line gives no evidence.
 */
export function observeInstructions(component: Component, sentText: string): Observation | undefined {
  const { body } = readComponentFile(component);
  const lines = body.replace(/<!--.*?-->/gs, "\n").split("\n").map((line) => line.trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line) && !/(^|\s)@\S/.test(line));
  if (!sentText || lines.length === 0) return undefined;
  // A short line, such as a heading, may also occur in other text.
  const longestLine = lines.slice(0, 20).reduce((longest, line) => line.length > longest.length ? line : longest);
  return sentText.includes(longestLine) ? LOADED : { status: "dropped", reason: "its text did not reach the model" };
}

/**
 * The paths that an agent may report for the file of `origin`, with and without symlinks resolved. The agent chooses the
 * directory of a plugin or a policy, so for those they are only the ends of paths.
 */
export function listAgentPaths(origin: Origin, { roots, output, home }: InventoryEvidence): string[] {
  const { scope, path, plugin, location: { file } } = origin;
  const root = scope === "plugin" ? roots.plugins.find((root) => root.plugin === plugin) : roots[scope];
  // A file that `setup` wrote is in the run's copy of its root.
  const rootDirectory = !plugin && file.endsWith(`/${path}`) ? file.slice(0, -path.length) : root!.directory;
  const [realRoot, realFile = file] = [rootDirectory, file].map(tryRealPath);
  const directory = scope === "workspace" ? output.workspace : scope === "home" ? home : "/";
  return [join(directory, path), join(directory, relative(realRoot ?? "/", realFile)), realFile];
}

/** Whether the agent's `text`, which is a path or a message, names the file of `origin`. */
export function mentionsFile(text: string, origin: Origin, evidence: InventoryEvidence): boolean {
  return listAgentPaths(origin, evidence).some((path) => text.includes(path));
}
