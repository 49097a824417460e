// Lets the user's version managers and uv work in a run, whose HOME is fresh.
import { dirname, isAbsolute, join } from "node:path";
import type { LoadedCase } from "../../case/load_case.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { tryLstat, tryStat } from "../../platform/files.ts";
import { isInside, listAncestors, tryReadDirectory, tryRealPath } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import type { RunDirectory } from "../../workspace/run_directory.ts";
import { listChildVenvDependencies, listManagerPaths } from "../dependencies.ts";
import type { Mount, MountTable } from "../mount_table.ts";
import type { Sandbox } from "../sandbox.ts";
import { listCredentialFiles } from "./credential_files.ts";
import {
  findManagers,
  type InstalledManagers,
  isOwnDirectory,
  locateUserPath,
  type ManagerDirectory,
} from "./managers.ts";
import {
  listMiseUserFiles,
  MISE_FILES,
  readMiseSettings,
  readUvSettings,
  readVersionFiles,
  removeUrlCredentials,
} from "./user_settings.ts";

/** The user's variables that select a version or an index. */
const SELECTING_VARIABLE =
  /^((ASDF|MISE)_\w+_VERSION|(PYENV|RBENV)_VERSION|ASDF_DIR|MISE_ENV|RUSTUP_TOOLCHAIN|UV_(PYTHON|(DEFAULT_)?INDEX|(EXTRA_)?INDEX_URL))$/;

/** The files that select versions for a directory and its descendants, and hold nothing else. */
const VERSION_FILES = [
  ...[".tool-versions", ".python-version", ".ruby-version", ".node-version", ".nvmrc"],
  ...["rust-toolchain", "rust-toolchain.toml"],
];

/** The run that is being prepared. */
export interface ToolManagerContext {
  loaded: LoadedCase;
  sandbox: Sandbox | null;
  directory: RunDirectory;
  home: string;
  /** As the agent sees it. */
  workspace: string;
  notify(message: string): void;
}

/** What a run needs for the managers. */
export interface ToolManagerAccess {
  /** For each of its processes. */
  variables: Record<string, string>;
  /** The host's paths that must be readable. */
  paths: string[];
  /** Adds the cache's overlay and the replaced files to a table that has `paths`. */
  addMounts(mountTable: MountTable): MountTable;
}

/** By the value of PATH. */
const installations = new Map<string, InstalledManagers & { paths: string[]; credentialFiles: string[] }>();

/** Writes the managers' settings into `context.home`, except those that it has already. */
export async function prepareToolManagers(context: ToolManagerContext): Promise<ToolManagerAccess> {
  const { loaded: { env, access }, sandbox, directory, workspace } = context;
  const searchPath = env.PATH ?? runtime.env("PATH") ?? "";
  if (!installations.has(searchPath)) installations.set(searchPath, inspectInstallations(searchPath));
  const { names, directories, paths, credentialFiles } = installations.get(searchPath)!;
  if (names.size === 0) return { variables: {}, paths: [], addMounts: (mountTable) => mountTable };

  const userVariables = Object.entries(runtime.allEnv()).filter(([name]) => SELECTING_VARIABLE.test(name));
  const variables = Object.fromEntries(userVariables.map(([name, value]) => [name, removeUrlCredentials(value)]));
  for (const [homePath, text] of Object.entries(readVersionFiles())) {
    createHomeEntry(context, homePath, (path) => runtime.writeText(path, text));
  }
  const ancestors = sandbox?.namespaces ? listAncestors(workspace) : [];
  const miseFiles = names.has("mise") ? await prepareMise(context, ancestors) : [];
  const cache = names.has("uv") ? await prepareUv(context) : undefined;
  for (const { variable, homePath, path, needsLock } of [...directories, ...cache ? [cache] : []]) {
    if (!needsLock) variables[variable] = path;
    // Links serve a script that names the default path, and a server whose environment the agent filters. Without the
    // sandbox, a command that empties HOME could follow them.
    if (!sandbox) continue;
    const children = needsLock && tryReadDirectory(path).filter(({ isDirectory }) => isDirectory);
    for (const name of children ? children.map(({ name }) => name) : [""]) {
      createHomeEntry(context, join(homePath, name), (link) => runtime.symlink(join(path, name), link));
    }
  }

  const openedPaths = [...access.read, ...access.write].flatMap((path) => tryRealPath(path) ?? []);
  const isOpened = (path: string): boolean => openedPaths.some((opened) => isInside(opened, path));
  const emptyFile = join(directory.path, "kit", "empty");
  if (credentialFiles.length > 0) runtime.writeText(emptyFile, "");
  const masks = credentialFiles.filter((path) => !isOpened(path) && !isInside(workspace, path)).map((path): Mount =>
    sandbox?.namespaces ? { path, source: emptyFile, mode: "read" } : { path, mode: "hidden" }
  );
  return {
    variables,
    paths: [
      ...paths,
      ...cache ? [cache.path] : [],
      ...ancestors.flatMap((ancestor) => VERSION_FILES.map((name) => join(ancestor, name)))
        .filter((path) => tryStat(path)?.isFile),
    ],
    addMounts(mountTable) {
      mountTable.mounts.push(
        ...cache?.overlay ? [cache.overlay] : [],
        ...masks.filter(({ path }) => mountTable.isVisible(path)),
        ...miseFiles.filter(({ path }) => !mountTable.isVisible(path)),
      );
      return mountTable;
    },
  };
}

function inspectInstallations(searchPath: string): InstalledManagers & { paths: string[]; credentialFiles: string[] } {
  const managers = findManagers(searchPath);
  return {
    ...managers,
    paths: managers.directories.flatMap(({ path, isFlat }) =>
      isFlat ? [path, ...listChildVenvDependencies(path)] : listManagerPaths(path)
    ),
    credentialFiles: managers.directories.flatMap(({ path }) => listCredentialFiles(path)),
  };
}

/** Returns mounts for mise's files in `ancestors`. Like the user's own, they have only the keys that select tools. */
async function prepareMise(context: ToolManagerContext, ancestors: readonly string[]): Promise<Mount[]> {
  const { directory, home, workspace, notify } = context;
  for (const [homePath, path] of listMiseUserFiles()) {
    await writeHomeSettings(context, homePath, await readMiseSettings(path, notify));
  }
  const paths = ancestors.flatMap((ancestor) => MISE_FILES.map((name) => join(ancestor, name)))
    .filter((path) => tryStat(path)?.isFile);
  const mounts = paths.map((
    path,
    i,
  ) => ({ path, source: `${directory.path}/kit/mise-${i}.toml`, mode: "read" } as const));
  for (const { path, source } of mounts) {
    runtime.writeText(source, await formatToml(await readMiseSettings(path, notify)));
  }
  await writeHomeSettings(context, ".config/mise/conf.d/understudy.toml", {
    settings: { trusted_config_paths: [home, workspace, ...paths], offline: isOffline(context) },
  });
  return mounts;
}

/** Returns uv's cache, if the run can have it. uv writes to its cache even to read it, so the sandbox has an overlay. */
async function prepareUv(
  context: ToolManagerContext,
): Promise<ManagerDirectory & { path: string; overlay?: Mount } | undefined> {
  const { loaded, sandbox, directory, notify } = context;
  const { "cache-dir": configured, ...settings } = await readUvSettings(notify);
  const [variable, homePath] = ["UV_CACHE_DIR", ".cache/uv"];
  const isConfigured = !runtime.env(variable) && typeof configured === "string" && isAbsolute(configured);
  const path = isConfigured ? configured : locateUserPath(homePath, variable);
  // A hard link cannot leave the overlay. Online, uv revalidates a cached index page, and fails if it cannot.
  const overrides = { "link-mode": "copy", offline: isOffline(context) };
  const hasCache = isOwnDirectory(path);
  await writeHomeSettings(context, ".config/uv/uv.toml", { ...settings, ...hasCache && overrides });
  if (!hasCache) return undefined;
  const cache = { manager: "uv", variable, homePath, path };
  const real = runtime.realPath(path);
  const isWritable = [context.workspace, ...loaded.access.write].some((each) =>
    isInside(tryRealPath(each) ?? each, real)
  );
  if (!sandbox || isWritable) return cache;
  const overlay = sandbox.namespaces ? await directory.mountOverlay(real) : { error: "this system has none" };
  if ("merged" in overlay) {
    return { ...cache, overlay: { path: real, source: overlay.merged, mode: "write" } };
  }
  notify(
    `uv's cache is empty in each run unless sandbox.write names ${path}, since it cannot be an overlay: ${
      overlay.error.split("\n")[0]
    }`,
  );
}

function isOffline({ sandbox, loaded }: ToolManagerContext): boolean {
  return sandbox !== null && !loaded.access.network;
}

async function formatToml(settings: JsonObject): Promise<string> {
  return (await import("../../agents/settings_text.ts")).formatSettings(settings, ".toml");
}

async function writeHomeSettings(context: ToolManagerContext, homePath: string, settings: JsonObject): Promise<void> {
  const text = await formatToml(settings);
  createHomeEntry(context, homePath, (path) => runtime.writeText(path, text));
}

/** Calls `create` with the absolute path of `homePath`, unless the case's `home` has put an entry there. */
function createHomeEntry({ home }: ToolManagerContext, homePath: string, create: (path: string) => void): void {
  const path = join(home, homePath);
  if (tryLstat(path)) return;
  runtime.makeDirectory(dirname(path));
  create(path);
}
