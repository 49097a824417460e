// Explains a failure in terms of the user's own plugin directories. Nothing here decides a verdict.
import { basename } from "node:path";
import type { LoadedPlugin } from "../../case/plugins/load_plugins.ts";
import { collectStrings } from "../../json/map_strings.ts";
import type { CaseResult } from "../../reporters/case_result.ts";
import { escapeRegex } from "../../util/text.ts";
import type { InstallResult } from "./installation_cache.ts";
import type { Omission } from "./omissions.ts";

const MAX_LISTED_PATH_COUNT = 5;

/** The hints for the failed `result` of a run with the installed `plugins`. */
export function createPluginHints(
  plugins: readonly LoadedPlugin[],
  outcome: InstallResult,
  result: CaseResult,
): string[] {
  const text = collectStrings([result.problems, result.evals, result.timeline, result.stderr]).join("\n");
  const paths = "installation" in outcome ? outcome.installation.pluginPaths : {};
  return [
    ...createOmissionHints(outcome.omissions, text),
    ...plugins.filter(({ name }) => Object.hasOwn(paths, name) && text.includes(paths[name]))
      .map(({ name, directory }) => `~/${paths[name]} is the installed copy of ${directory}`),
  ];
}

/** The hints for the `omissions` that a plugin's files or the run's `text` refer to. */
function createOmissionHints(omissions: readonly Omission[], text: string): string[] {
  const isSuspect = ({ path, isReferenced }: Omission): boolean =>
    isReferenced || new RegExp(`(?<![\\w.-])${escapeRegex(basename(path))}(?![\\w-])`).test(text) ||
    basename(path) === "node_modules" && /Cannot find (module|package)|MODULE_NOT_FOUND/.test(text);
  const groups = Map.groupBy(omissions.filter(isSuspect), ({ plugin, isIgnored }) => `${isIgnored}:${plugin}`);
  return Array.from(groups.values(), (group) => {
    const [{ plugin, isIgnored }] = group;
    const paths = group.slice(0, MAX_LISTED_PATH_COUNT).map(({ path }) => path).join(", ");
    const cause = isIgnored
      ? `${paths}, which git ignores: commit what its users need`
      : `the target of the symlink ${paths}, which is absolute or leaves the repository: move the target into the plugin`;
    return `the plugin ${plugin} was installed without ${cause}, or load it with { path: DIR, install: false }`;
  });
}
