// The paths that must be readable for programs to run. The user's other files, and so their keys, stay hidden.
import { basename, dirname, isAbsolute, join } from "node:path";
import { readFileStart, tryStat } from "../platform/files.ts";
import { isInside, listAncestors, listSymlinksInPath, tryReadDirectory, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { getTempDirectory } from "../workspace/run_directory.ts";
import { SCRATCH_DIRECTORIES } from "./mount_table.ts";

const PROJECT_FILES = [
  ".git",
  "package.json",
  "deno.json",
  "deno.jsonc",
  "pyproject.toml",
  "setup.py",
  "requirements.txt",
  "Gemfile",
  "go.mod",
  "Cargo.toml",
];
const SCRIPT = /\.([cm]?[jt]sx?|py|rb|pl|php|lua|sh|bash|zsh|jar|dll)$/;

/** The directories in a home that many programs share. */
const SHARED_HOME_DIRECTORIES = [".local", ".local/share", ".local/state", ".config", ".cache", "Library"];

/** In a version manager's root: the files that it reads to start a tool, and the directories that it does not. */
const MANAGER_FILE = /^(version(\.txt)?|defaults|settings\.toml|layout\.v\d+|nvm-exec|(asdf|nvm)\.sh)$/;
const UNUSED_MANAGER_DIRECTORY = /^(\..*|credentials|downloads|tmp|logs?|docs|man|src|test)$/;

/** Directories whose symlinks all stay within the system, and are too many to resolve at each start. */
const SYSTEM_BIN = /^(\/usr)?\/s?bin\/?$/;

/** The directories on the search path `path`, their installations, and those of the programs that they link to. */
export function listSearchPathDependencies(path: string): string[] {
  const directories = [...new Set(path.split(":"))].filter((entry) => isAbsolute(entry) && !SYSTEM_BIN.test(entry));
  return directories.flatMap((directory) => {
    const real = tryRealPath(directory);
    if (!real || isSharedDirectory(real)) return [];
    const links = tryReadDirectory(real).filter(({ isSymlink }) => isSymlink);
    return [
      directory,
      ...listInstallationPaths(real),
      ...links.flatMap(({ name }) => listProgramDependencies(join(real, name))),
    ];
  });
}

/** `program`, and the installation of each symlink in its chain. */
export function listProgramDependencies(program: string): string[] {
  const real = tryRealPath(program);
  if (!real || !tryStat(real)?.isFile) return [];
  const chain = [...listSymlinksInPath(program).map(([link]) => link).filter((link) => tryStat(link)?.isFile), real];
  return [program, ...chain.flatMap((link) => listInstallationPaths(dirname(link)))];
}

/** The program of the user's command, each path among its arguments, and the projects of its scripts. */
export function listCommandDependencies([program, ...args]: string[]): string[] {
  const pathArguments = args.map((arg) => arg.replace(/^--?[\w-]+=/, "")).filter((arg) =>
    isAbsolute(arg) && tryStat(arg)
  );
  const isScript = (path: string): boolean => {
    const info = tryStat(path)!;
    return info.isFile && (SCRIPT.test(path) || Boolean((info.mode ?? 0) & 0o111));
  };
  return [
    ...pathArguments.filter((path) => !isSharedDirectory(tryRealPath(path)!) && !/^\/(dev|proc|sys)\//.test(path)),
    ...[program, ...pathArguments.filter(isScript)].flatMap((file) => [
      ...listProgramDependencies(file),
      ...[file, tryRealPath(file)!].flatMap(listProjectPaths),
      ...readInterpreter(file).flatMap(listProgramDependencies),
    ]),
  ];
}

/** The Python installation that created the virtual environment at `directory`. */
export function listVenvDependencies(directory: string): string[] {
  const config = join(directory, "pyvenv.cfg");
  const home = tryStat(config)?.isFile && /^home *= *(\/.*?)\s*$/m.exec(runtime.readText(config))?.[1];
  return home && !isSharedDirectory(home) ? [home, ...listInstallationPaths(tryRealPath(home) ?? home)] : [];
}

/** `listVenvDependencies` for each child of `directory`. */
export function listChildVenvDependencies(directory: string): string[] {
  return tryReadDirectory(directory).filter(({ isFile }) => !isFile).flatMap(({ name }) =>
    listVenvDependencies(join(directory, name))
  );
}

/** The paths of the installation that the programs in `directory` belong to. */
export function listInstallationPaths(directory: string): string[] {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(directory)?.[0];
  if (packages) return [packages];
  if (!/^(s?bin|shims|libexec)$/.test(basename(directory))) return [];
  const prefix = dirname(directory);
  const libraries = ["lib", "lib64", "libexec"].map((name) => join(prefix, name)).filter(tryStat);
  if (isSharedDirectory(prefix)) return libraries;
  // A version manager keeps its versions beside its shims.
  if (tryStat(join(prefix, "shims"))?.isDirectory && (basename(directory) === "shims" || libraries.length > 0)) {
    return listManagerPaths(prefix);
  }
  // A `bin` with no libraries may be next to credentials.
  const isSelfContained = libraries.length > 0 && !tryStat(join(prefix, ".git"));
  return isSelfContained ? [prefix, ...listVenvDependencies(prefix)] : libraries;
}

/** The entries of a version manager's `root` that its tools need. Its other files, such as rbenv's `vars`, may hold secrets. */
export function listManagerPaths(root: string): string[] {
  return tryReadDirectory(root).map(({ name }) => join(root, name)).filter((path) =>
    tryStat(path)?.isDirectory ? !UNUSED_MANAGER_DIRECTORY.test(basename(path)) : MANAGER_FILE.test(basename(path))
  );
}

/** A script's outermost project, or else its directory, and each `node_modules` that it can import from. */
function listProjectPaths(script: string): string[] {
  if (SYSTEM_BIN.test(dirname(script))) return [];
  const ancestors = listAncestors(script);
  const ownAncestors = ancestors.filter((directory) => !isSharedDirectory(tryRealPath(directory) ?? directory));
  const root = ownAncestors.findLast((directory) => PROJECT_FILES.some((name) => tryStat(join(directory, name)))) ??
    ownAncestors[0];
  const packages = ancestors.map((directory) => join(directory, "node_modules"));
  return [
    ...root ? [root, ...[root, ownAncestors[0]].flatMap(listChildVenvDependencies)] : [],
    ...ancestors.map((directory) => join(directory, "package.json")),
    ...packages,
    // A package that is linked in lives in a project of its own.
    ...packages.flatMap(listLinkedPackages).filter((path) => !isSharedDirectory(tryRealPath(path) ?? "/")),
  ];
}

function listLinkedPackages(directory: string): string[] {
  return tryReadDirectory(directory).flatMap(({ name, isSymlink }) =>
    isSymlink ? [join(directory, name)] : name.startsWith("@") ? listLinkedPackages(join(directory, name)) : []
  );
}

/** The program in the `#!` line of `script`, if any. */
function readInterpreter(script: string): string[] {
  return /^#! *(\/\S+)/.exec(readFileStart(script))?.slice(1) ?? [];
}

/** Whether `directory` is or contains one that unrelated programs share, such as a home or a temporary directory. */
export function isSharedDirectory(directory: string): boolean {
  const home = tryRealPath(runtime.env("HOME") ?? "") ?? "/";
  const shared = [...SHARED_HOME_DIRECTORIES.map((name) => join(home, name)), ...SCRATCH_DIRECTORIES, "/run"];
  return directory === getTempDirectory() || shared.some((path) => isInside(directory, path));
}
