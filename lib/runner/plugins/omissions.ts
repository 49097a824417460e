// Finds the files that the user has, and that an installed plugin lacks.
import { basename, relative } from "node:path";
import type { SnapshotRepository } from "../../workspace/plugins/create_repositories.ts";
import type { GitRunner } from "../../workspace/plugins/git_files.ts";

const MAX_SEARCHED_NAME_COUNT = 200;

/** The files that name build output, and that no agent runs. */
const UNSEARCHED_FILES = ["*.md", "*ignore", "*lock*", "*package.json", "*tsconfig*.json", "*LICENSE*"];

/** An ignored path or a dangling symlink of a plugin. */
export interface Omission {
  plugin: string;
  /** Relative to the plugin's directory. */
  path: string;
  isIgnored: boolean;
  /** One of the installed files has its name. */
  isReferenced: boolean;
}

/** Lists what `repositories` lack of their plugins. */
export async function findOmissions(repositories: readonly SnapshotRepository[], git: GitRunner): Promise<Omission[]> {
  const omissions: Omission[] = [];
  for (const repository of repositories) {
    const paths = repository.plugins.flatMap(({ ignoredPaths, danglingLinks }) => [...ignoredPaths, ...danglingLinks]);
    if (paths.length === 0) continue;
    const patterns = [...new Set(paths.map((path) => basename(path)))].slice(0, MAX_SEARCHED_NAME_COUNT)
      .flatMap((name) => ["-e", `/${name}`]);
    const exclusions = UNSEARCHED_FILES.map((glob) => `:!${glob}`);
    const matches = await git(repository.directory, "grep", "-ohIF", ...patterns, "--", ...exclusions);
    const references = new Set(matches.split("\n"));
    for (const { name, directory, ignoredPaths, danglingLinks } of repository.plugins) {
      omissions.push(...[...ignoredPaths, ...danglingLinks].map((path, index) => ({
        plugin: name,
        path: relative(directory, path),
        isIgnored: index < ignoredPaths.length,
        isReferenced: references.has(`/${basename(path)}`),
      })));
    }
  }
  return omissions;
}
