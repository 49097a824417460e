import { tryStat } from "../platform/files.ts";
import { tryReadDirectory, tryRealPath } from "../platform/paths.ts";
import { mayHoldSecrets } from "./workspace_secrets.ts";

/** The files in which agents keep a login, shells their variables, and other tools their credentials. */
const LOGIN_FILE = /^\.claude\.json$|^\.[^/]+\/(.*\/)?(\.?credentials|auth|oauth_creds|models|(mcp[-_])?config)\.json$/;
const STARTUP_FILE =
  /^\.((bashrc|bash_(profile|login|aliases)|profile|zshrc|zshenv|zprofile|zlogin)(\.local)?|config\/fish\/(config|conf\.d\/[^/]+)\.fish)$/;
const CREDENTIAL_FILE =
  /^\.(gitconfig|git-credentials|netrc|pypirc|yarnrc\.yml|aws\/credentials|cargo\/credentials(\.toml)?|config\/(git\/(config|credentials)|gh\/hosts\.yml|pip\/pip\.conf))$/;

/** Lists the files in a case's `home` that may hold credentials. */
export function listHomeSecretFiles(home: string): string[] {
  return listFiles(home, "", [tryRealPath(home)])
    .filter((path) =>
      mayHoldSecrets(path) || [LOGIN_FILE, STARTUP_FILE, CREDENTIAL_FILE].some((file) => file.test(path))
    )
    .map((path) => `${home}/${path}`);
}

/**
 * The paths, relative to `root`, of the files below `prefix`. It follows symlinks, since dotfiles are often links to a
 * repository. `linkTargets` has the real paths of those that it is inside, which ends a cycle.
 */
function listFiles(root: string, prefix: string, linkTargets: readonly unknown[]): string[] {
  return tryReadDirectory(`${root}/${prefix}`).flatMap(({ name, isDirectory, isSymlink }) => {
    if (name === ".git" || name === "node_modules") return [];
    const path = prefix + name;
    if (isDirectory) return listFiles(root, `${path}/`, linkTargets);
    if (!isSymlink || !tryStat(`${root}/${path}`)?.isDirectory) return path;
    const target = tryRealPath(`${root}/${path}`);
    return linkTargets.includes(target) ? [] : listFiles(root, `${path}/`, [...linkTargets, target]);
  });
}
