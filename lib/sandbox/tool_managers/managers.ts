// Where version managers keep their files.
import { isAbsolute, join } from "node:path";
import { tryStat } from "../../platform/files.ts";
import { isInside, tryRealPath } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import { isSharedDirectory } from "../dependencies.ts";

/** A directory in which the program `manager` keeps installations. */
export interface ManagerDirectory {
  manager: string;
  /** The variable that names it. */
  variable: string;
  /** Its default path under HOME. */
  homePath: string;
  /** It has only installations, unlike a manager's root. */
  isFlat?: boolean;
  /** The manager creates a lock in it even to read it, so the run has its own, with a symlink to each installation. */
  needsLock?: boolean;
}

const DIRECTORIES: readonly ManagerDirectory[] = [
  { manager: "asdf", variable: "ASDF_DATA_DIR", homePath: ".asdf" },
  { manager: "mise", variable: "MISE_DATA_DIR", homePath: ".local/share/mise" },
  { manager: "uv", variable: "UV_PYTHON_INSTALL_DIR", homePath: ".local/share/uv/python", isFlat: true },
  { manager: "uv", variable: "UV_TOOL_DIR", homePath: ".local/share/uv/tools", isFlat: true, needsLock: true },
  { manager: "pyenv", variable: "PYENV_ROOT", homePath: ".pyenv" },
  { manager: "rbenv", variable: "RBENV_ROOT", homePath: ".rbenv" },
  { manager: "nvm", variable: "NVM_DIR", homePath: ".nvm" },
  { manager: "volta", variable: "VOLTA_HOME", homePath: ".volta" },
  { manager: "rustup", variable: "RUSTUP_HOME", homePath: ".rustup" },
];

/** The variables that replace directories under HOME, for mise and uv. */
const XDG_VARIABLES = { ".local/share/": "XDG_DATA_HOME", ".config/": "XDG_CONFIG_HOME", ".cache/": "XDG_CACHE_HOME" };

/** The managers that a PATH leads to. */
export interface InstalledManagers {
  names: Set<string>;
  /** Those of their directories that exist. */
  directories: (ManagerDirectory & { path: string })[];
}

/** Finds each manager whose program is on `searchPath`, or whose directory contains an entry of it. */
export function findManagers(searchPath: string): InstalledManagers {
  const entries = searchPath.split(":").filter(isAbsolute).flatMap((entry) => tryRealPath(entry) ?? []);
  const all = DIRECTORIES.map((each) => ({ ...each, path: locateUserPath(each.homePath, each.variable) }));
  const names = new Set(
    all.filter(({ manager, path }) => {
      const real = tryRealPath(path);
      return entries.some((entry) => real && isInside(real, entry) || tryStat(join(entry, manager))?.isFile);
    }).map(({ manager }) => manager),
  );
  return { names, directories: all.filter(({ manager, path }) => names.has(manager) && isOwnDirectory(path)) };
}

/** Where the user has what is at `homePath` by default. `variable` names it, if that is set. */
export function locateUserPath(homePath: string, variable?: string): string {
  const home = runtime.env("HOME") || "/";
  const named = variable && runtime.env(variable)?.replace(/^~(?=\/)/, () => home);
  if (named && isAbsolute(named)) return named;
  for (const [prefix, name] of Object.entries(XDG_VARIABLES)) {
    const base = runtime.env(name) ?? "";
    if (homePath.startsWith(prefix) && isAbsolute(base)) return join(base, homePath.slice(prefix.length));
  }
  return join(home, homePath);
}

/** Whether `path` is a directory that unrelated programs do not share. */
export function isOwnDirectory(path: string): boolean {
  return Boolean(tryStat(path)?.isDirectory) && !isSharedDirectory(tryRealPath(path)!);
}
