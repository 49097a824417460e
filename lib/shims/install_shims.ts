import { basename, isAbsolute, join, parse, relative } from "node:path";
import type { ShellProfile } from "../agents/agent.ts";
import { readFileStart, tryLstat, tryStat } from "../platform/files.ts";
import { locateProgram } from "../platform/find_program.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { isInside } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTable } from "../sandbox/mount_table.ts";
import { resolveAgentPath } from "../workspace/agent_files.ts";
import type { Workspace } from "../workspace/create_workspace.ts";
import {
  type AgentFile,
  type Coverage,
  type FileResolver,
  isUncovered,
  MULTI_CALL_NAMES,
  planCoverage,
  type ProgramRoles,
} from "./coverage.ts";
import { findFiles } from "./find_files.ts";
import {
  CONFIGURE_FILTERS_SCRIPT,
  createBinaryFilter,
  createShebangFilter,
  type GitFilter,
  writeFilterScripts,
} from "./git_filters.ts";
import { INTERPRETER_NAMES, NODE, parseEnvShebang, SHELL } from "./interpreters.ts";
import { isSameProgram } from "../core/same_program.ts";
import { getModuleName, listAliases, PACKAGE_RUNNER_NAMES } from "./program_names.ts";
import { createMirror, writeNodePreload } from "./relocation.ts";
import type { ShimPaths } from "./scripts.ts";
import { createShimScript, type ShimOptions } from "./shim_script.ts";
import { hasMergedBin, mountSystemBin } from "./system_bin.ts";

/** What to install. */
export interface ShimSettings {
  /** The directory that the agent may only read. */
  directory: string;
  paths: ShimPaths;
  programs: readonly string[];
  /** The programs that a mock with `from: hook` names. */
  hookPrograms: readonly string[];
  shell: ShellProfile;
}

/** Where to install it. */
export interface InstallContext {
  url: string;
  /** The agent's PATH. */
  searchPath: string;
  /** The run's directory. */
  root: string;
  workspace: Workspace;
  /** The copies of the skill and the plugins. */
  copies: string[];
  /** Present if the run has its own mount namespace. */
  mountTable?: MountTable;
  findCachedFiles: typeof findFiles;
  /** Runs a shell script where the agent will run. */
  runScript(script: string, args: string[]): Promise<unknown>;
}

/** The shims of a run. */
export interface ShimInstallation {
  /** By `ShimOptions.index`. */
  shims: ProgramRoles[];
  /** Only PATH and the workspace's `bin` directories have shims. */
  isPartial: boolean;
  /** `/bin` has the shims of the programs that are not installed, so the agent and its hooks must not search it. */
  hasSystemBin: boolean;
  /** The mocked program that the script at the agent's absolute `path` is, if any. See `Script.envArgument`. */
  identifyScript(path: string, envArgument?: string): string | undefined;
  /** The agent's paths of the executables that have appeared, or have replaced a shim, since the installation. */
  listUncovered(): Promise<string[]>;
}

/** Writes a shim on PATH for each program, and one in place of each executable through which a program can start. */
export async function installShims(settings: ShimSettings, context: InstallContext): Promise<ShimInstallation> {
  const { directory, paths, programs, hookPrograms, shell } = settings;
  const { url, root, workspace, mountTable } = context;
  const searchPath = context.searchPath.split(":").filter(isAbsolute);
  const resolveFile: FileResolver = (path) => {
    const file = resolveAgentPath(path, mountTable);
    return "path" in file && tryStat(file.hostPath)?.isFile ? file : undefined;
  };
  const coverage = mountTable
    ? planCoverage(programs, await findCandidates(programs, context, mountTable), searchPath, resolveFile)
    : planPartialCoverage(programs, workspace);
  const isRunFile = ({ hostPath }: AgentFile): boolean =>
    isInside(workspace.directory, hostPath) || isInside(root, hostPath);
  const binaries = [...coverage.binaries.values()];
  const writableFiles = binaries.filter(isRunFile);
  const { missingPrograms } = coverage;
  const hasSystemBin = missingPrograms.length > 0 && hasMergedBin();

  const getRealPath = (path: string): string =>
    join(directory, `real-${binaries.findIndex((file) => file.path === path)}`, path);
  const bash = locateProgram("bash");
  const bashFile = coverage.binaries.get(resolveFile(bash)?.path ?? "");
  const realBash = bashFile && !isRunFile(bashFile) ? getRealPath(bashFile.path) : bash;
  const triggers = [
    ...new Set(
      [...programs.flatMap(listAliases), ...programs.map(getModuleName), ...coverage.scripts.keys()].flatMap((
        path,
      ) => [basename(path), parse(path).name]),
    ),
  ];
  const filters: GitFilter[] = [];
  const isOnPath = (name: string): boolean => searchPath.some((entry) => tryStat(join(entry, name)));
  const shims: ProgramRoles[] = [];
  const writeShim = (path: string, roles: ProgramRoles, options: Partial<ShimOptions> = {}): void => {
    const defaults = { index: shims.push(roles) - 1, name: basename(path), bash: realBash, url, shell };
    runtime.writeText(path, createShimScript(paths, { ...defaults, ...options }), 0o755);
  };
  const filterArguments = wrapSystemError("write the programs' shims", () => {
    const names = new Set(programs.flatMap(listAliases));
    for (const name of names) {
      writeShim(join(paths.bin, name), { programs: programs.filter((each) => isSameProgram(name, each)), applets: [] });
      // A hook that tests whether a program is installed must get the true answer, unless the mock is for hooks.
      if (!mountTable && isOnPath(name) || hookPrograms.flatMap(listAliases).includes(name)) {
        runtime.symlink(join(paths.bin, name), join(paths.hookBin, name));
      }
    }
    for (const name of PACKAGE_RUNNER_NAMES) {
      if (missingPrograms.length === 0 || names.has(name) || !isOnPath(name)) continue;
      writeShim(join(paths.bin, name), { programs: [], applets: [] }, { triggers: missingPrograms });
    }
    for (const [index, rewrite] of [...coverage.rewrites.values()].entries()) {
      const { path, hostPath, line, originalLine, text } = rewrite;
      if (isRunFile(rewrite)) {
        runtime.writeText(hostPath, text);
        filters.push(createShebangFilter(path, line, originalLine));
      } else {
        const source = join(directory, `script-${index}`);
        runtime.writeText(source, text, 0o755);
        mountTable!.mounts.push({ path, source, mode: "read" });
      }
    }
    for (const [index, file] of binaries.entries()) {
      const { path, hostPath, interpreter } = file;
      const realPath = isRunFile(file) ? `${path}.real` : getRealPath(path);
      const preload = interpreter === NODE || NODE.executable.test(basename(path))
        ? ["-r", writeNodePreload(join(directory, `node-${index}.cjs`), path)]
        : [];
      const options = {
        name: basename(path),
        realCommand: [realPath, ...preload],
        triggers: file.programs.length > 0 ? undefined : triggers,
        isShell: interpreter === SHELL,
      };
      const shim = join(directory, `shim-${index}`);
      if (isRunFile(file)) {
        runtime.rename(hostPath, `${hostPath}.real`);
        // A real MCP server's sandbox has the same files, and none of the mounts.
        writeShim(hostPath, file, { ...options, bash });
        runtime.writeText(shim, runtime.readText(hostPath));
        filters.push(createBinaryFilter(path, shim));
      } else {
        writeShim(shim, file, options);
        createMirror(realPath.slice(0, -path.length), path, mountTable!);
        mountTable!.mounts.push({ path: realPath, source: hostPath, mode: "read" }, {
          path,
          source: shim,
          mode: "read",
        });
      }
    }
    if (hasSystemBin) {
      const missingShims = new Map(missingPrograms.flatMap(listAliases).map((name) => [name, join(paths.bin, name)]));
      mountSystemBin(join(directory, "system-bin"), missingShims, mountTable!);
    }
    return writeFilterScripts(paths.stubs, filters);
  });
  if (filters.length > 0) await context.runScript(CONFIGURE_FILTERS_SCRIPT, filterArguments);

  const shimHeader = readFileStart(join(paths.bin, programs[0])).split("\n")[0];
  const sizes = writableFiles.map(({ hostPath }) => tryStat(hostPath)!.size);
  return {
    shims,
    isPartial: !mountTable,
    hasSystemBin,
    identifyScript(path, envArgument) {
      const file = resolveFile(path);
      // A shim identifies itself.
      if (!file || coverage.binaries.has(file.path) || isInside(directory, file.path)) return undefined;
      if (envArgument !== undefined && parseEnvShebang(readFileStart(file.hostPath))?.argument !== envArgument) {
        return undefined;
      }
      const names = [basename(path), basename(file.path)];
      return names.find((name) => programs.includes(name)) ?? coverage.scripts.get(file.path) ??
        programs.find((program) => names.some((name) => isSameProgram(name, program)));
    },
    async listUncovered() {
      const replaced = writableFiles.filter(({ hostPath }, i) => (tryStat(hostPath)?.size ?? sizes[i]) !== sizes[i]);
      // An agent extracts its own helpers, such as rg, into its cache.
      const written = mountTable
        ? await findWrittenFiles(programs, context, [join(root, "home"), join(root, "tmp")])
        : [];
      const appeared = written.filter((path) =>
        programs.includes(basename(path)) && !isInside(`${root}/home/.cache`, path)
      )
        .flatMap((path) => resolveFile(path) ?? [])
        .filter((file) => isUncovered(file, coverage) && !readFileStart(file.hostPath).startsWith(shimHeader));
      return [...new Set([...replaced, ...appeared].map(({ path }) => path))];
    },
  };
}

/** Without mounts, only the executables in the workspace's `bin` directories can be replaced. */
function planPartialCoverage(programs: readonly string[], { directory, executables }: Workspace): Coverage {
  const paths = executables.map((path) => join(directory, path))
    .filter((path) => programs.includes(basename(path)) && tryLstat(path));
  return {
    binaries: new Map(paths.map((path) => [path, { path, hostPath: path, programs: [basename(path)], applets: [] }])),
    scripts: new Map(),
    rewrites: new Map(),
    missingPrograms: [],
  };
}

/** The `candidates` for `planCoverage`. */
async function findCandidates(
  programs: readonly string[],
  context: InstallContext,
  { mounts }: MountTable,
): Promise<string[]> {
  const { root, workspace, copies, findCachedFiles } = context;
  const names = [...new Set([...programs.flatMap(listAliases), ...INTERPRETER_NAMES, ...MULTI_CALL_NAMES])];
  const roots = mounts.filter(({ path, mode, source }) =>
    mode !== "hidden" && !source && !isInside(root, path) && path !== "/sys"
  ).map(({ path }) => path);
  return (await Promise.all([
    findCachedFiles({ roots, names, isInstallation: true }),
    workspace.upperDirectory ? findCachedFiles({ roots: [workspace.path], names, isInstallation: false }) : [],
    findWrittenFiles(names, context, copies),
  ])).flat();
}

/** Searches `directories` of the run, and the workspace's copy or its upper directory. Returns the agent's paths. */
async function findWrittenFiles(
  names: readonly string[],
  { workspace: { path, directory, upperDirectory = directory } }: InstallContext,
  directories: readonly string[],
): Promise<string[]> {
  const found = await findFiles({ roots: [upperDirectory, ...directories], names, isInstallation: false });
  return found.map((file) => isInside(upperDirectory, file) ? join(path, relative(upperDirectory, file)) : file);
}
