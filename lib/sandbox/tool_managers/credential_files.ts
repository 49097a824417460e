import { join } from "node:path";
import { tryStat } from "../../platform/files.ts";
import { tryReadDirectory, tryRealPath } from "../../platform/paths.ts";

/** The directories under a version manager's root that are a plugin's clone or an installation's prefix. */
const PREFIX_PATTERNS = ["plugins/*", "installs/*/*", "versions/*", "versions/node/*", "tools/image/node/*"];

/** The files in those that may hold a token: a clone's remote URL, and the global settings of npm, pip and gem. */
const CREDENTIAL_FILES = [".git/config", "etc/npmrc", "pip.conf", "etc/gemrc"];

/** The real paths of the files in the installations under `root` that may hold a credential. */
export function listCredentialFiles(root: string): string[] {
  const expandPattern = (pattern: string): string[] =>
    pattern.split("/").reduce(
      (paths, part) =>
        paths.flatMap((path) =>
          part === "*" ? tryReadDirectory(path).map(({ name }) => join(path, name)) : join(path, part)
        ),
      [root],
    );
  const paths = PREFIX_PATTERNS.flatMap(expandPattern).flatMap((prefix) =>
    CREDENTIAL_FILES.map((name) => join(prefix, name))
  );
  return [...new Set(paths.filter((path) => tryStat(path)?.isFile).map((path) => tryRealPath(path)!))];
}
