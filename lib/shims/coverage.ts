// Decides which files need a shim, so that every way to start a mocked program passes through one.
import { basename, isAbsolute, join } from "node:path";
import { readFileStart, tryStat } from "../platform/files.ts";
import { listAncestors } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import {
  ENV,
  getInterpreter,
  type Interpreter,
  listInterpretersByExtension,
  NODE,
  parseEnvShebang,
  parseShebang,
  PYTHON,
  SHELL,
} from "./interpreters.ts";
import { isSameProgram } from "../core/same_program.ts";

const ENV_PATH = "/usr/bin/env";

/** Binaries that contain many programs, and select one by `argv[0]` or by their first argument. */
export const MULTI_CALL_NAMES: readonly string[] = ["busybox", "toybox", "coreutils"];

/** A regular file, by its symlink-free paths. */
export interface AgentFile {
  /** Where the agent finds it. */
  path: string;
  /** Where this process finds it. */
  hostPath: string;
}

/** Resolves an absolute path as the agent does. */
export type FileResolver = (path: string) => AgentFile | undefined;

/** What a file does for the mocked programs. */
export interface ProgramRoles {
  /** The programs that it is, under whatever name it is started. */
  programs: string[];
  /** The programs that it is only if it is started under their name, or gets that name as its first argument. */
  applets: string[];
  /** Present if it may run a mocked script. */
  interpreter?: Interpreter;
}

/** The files through which the mocked programs can start. */
export interface Coverage {
  /** The executables that a shim must replace, by the agent's path. */
  binaries: Map<string, AgentFile & ProgramRoles>;
  /** The program that each script is, by the agent's path. */
  scripts: Map<string, string>;
  /** The scripts that need a new `#!` line to pass through a shim, by the agent's path. */
  rewrites: Map<string, ShebangRewrite>;
  /** The programs that have no file, and whose names do not imply a script. */
  missingPrograms: string[];
}

/** A script whose first line becomes `line`. */
export interface ShebangRewrite extends AgentFile {
  line: string;
  /** Absent if the script has no `#!` line. */
  originalLine?: string;
  /** The script's new content. */
  text: string;
}

/**
 * Computes the coverage for `programs`. `candidates` are the agent's paths of the files that are named like those, like an
 * interpreter, or like a multi-call binary. `searchPath` is the agent's PATH.
 */
export function planCoverage(
  programs: readonly string[],
  candidates: readonly string[],
  searchPath: readonly string[],
  resolveFile: FileResolver,
): Coverage {
  const coverage: Coverage = { binaries: new Map(), scripts: new Map(), rewrites: new Map(), missingPrograms: [] };
  const addBinary = (file: AgentFile): ProgramRoles => {
    if (!coverage.binaries.has(file.path)) coverage.binaries.set(file.path, { ...file, programs: [], applets: [] });
    return coverage.binaries.get(file.path)!;
  };
  const resolveCandidates = (matches: (name: string) => boolean): AgentFile[] =>
    candidates.filter((path) => matches(basename(path))).flatMap((path) => resolveFile(path) ?? []);
  const listOnPath = (name: string): string[] => searchPath.map((directory) => join(directory, name));

  const visitedPaths = new Set<string>();
  function addInterpreter(interpreter: Interpreter, paths: readonly string[] = []): void {
    for (const path of [...paths, ...candidates.filter((path) => interpreter.executable.test(basename(path)))]) {
      const file = !visitedPaths.has(path) && resolveFile(path);
      visitedPaths.add(path);
      if (file && isExecutable(file) && !addScriptInterpreter(file)) addBinary(file).interpreter = interpreter;
    }
  }
  /** Returns whether `file` has a `#!` line. */
  function addScriptInterpreter(file: AgentFile): boolean {
    const program = readShebang(file);
    if (program) addInterpreter(getInterpreter(program), isAbsolute(program) ? [program] : listOnPath(program));
    return program !== undefined;
  }

  /** Covers an executable script whose `#!` line may reach no shim, as when its interpreter is not installed. */
  function addEnvRoute(file: AgentFile): void {
    const program = readShebang(file)!;
    const envPath = parseEnvShebang(readFileStart(file.hostPath))?.path;
    const interpreterFile = (isAbsolute(program) ? [program] : listOnPath(program)).map(resolveFile).find(Boolean);
    if (interpreterFile && coverage.binaries.has(interpreterFile.path)) return;
    // A package manager puts these on PATH.
    const localPaths = listAncestors(file.path).map((directory) => join(directory, "node_modules/.bin", program));
    addInterpreter(getInterpreter(program), localPaths);
    // pnpm's are shell scripts that start Node.
    if (localPaths.some(resolveFile)) addInterpreter(NODE);
    addInterpreter(ENV, [envPath ?? ENV_PATH]);
    if (!envPath) addRewrite(file);
  }
  /** Returns whether `file` is UTF-8 text, which alone can be rewritten. */
  function addRewrite(file: AgentFile): boolean {
    if (readFileStart(file.hostPath).includes("\0")) return false;
    const original = runtime.readText(file.hostPath);
    if (original.includes("\ufffd")) return false;
    const originalLine = /^#![^\n]*/.exec(original)?.[0];
    const line = `#!${ENV_PATH} ${originalLine ? `-S ${originalLine.slice(2).trim()}` : "bash"}`;
    const text = originalLine ? line + original.slice(originalLine.length) : `${line}\n${original}`;
    coverage.rewrites.set(file.path, { ...file, line, originalLine, text });
    return true;
  }

  // A shell script may appear during the run, and the shim on a shell also identifies hooks.
  addInterpreter(SHELL, listOnPath("bash"));
  for (const program of programs) {
    for (const interpreter of listInterpretersByExtension(program)) addInterpreter(interpreter);
    const files = [
      ...resolveCandidates((name) => isSameProgram(name, program)),
      ...listOnPath(program).flatMap((path) => resolveFile(path) ?? []),
    ];
    if (files.length === 0 && listInterpretersByExtension(program).length === 0) {
      coverage.missingPrograms.push(program);
      // For `python -m`.
      addInterpreter(PYTHON);
    }
    const identities = new Set(files.map(getIdentity));
    const hardLinks = resolveCandidates((name) => name.startsWith(program) || MULTI_CALL_NAMES.includes(name))
      .filter((file) => identities.has(getIdentity(file)));
    for (const file of new Map([...files, ...hardLinks].map((file) => [file.path, file])).values()) {
      const name = basename(file.path);
      if (addScriptInterpreter(file)) {
        coverage.scripts.set(file.path, program);
        if (isExecutable(file)) addEnvRoute(file);
      } else if (isExecutable(file) && addRewrite(file)) coverage.scripts.set(file.path, program);
      else if (isExecutable(file)) {
        // `gnurm` is `rm` and `python3.13` is `python3`, but `rustup` is not `cargo`.
        const isProgram = isSameProgram(name, program) || name.includes(program) && !MULTI_CALL_NAMES.includes(name);
        addBinary(file)[isProgram ? "programs" : "applets"].push(program);
      }
    }
  }
  return coverage;
}

/** Whether `file` can start without passing through a shim of `coverage`. */
export function isUncovered(file: AgentFile, { binaries }: Coverage): boolean {
  if (binaries.has(file.path) || !isExecutable(file)) return false;
  const text = readFileStart(file.hostPath);
  const names = [parseShebang(text), parseEnvShebang(text)?.path].map((path) => basename(path ?? ""));
  return ![...binaries.values()].some(({ interpreter }) => names.some((name) => interpreter?.executable.test(name)));
}

function readShebang({ hostPath }: AgentFile): string | undefined {
  return parseShebang(readFileStart(hostPath));
}

function isExecutable({ hostPath }: AgentFile): boolean {
  return Boolean((tryStat(hostPath)?.mode ?? 0) & 0o111);
}

/** A value that is equal for the hard links of one file. */
function getIdentity({ hostPath }: AgentFile): string {
  const info = tryStat(hostPath);
  return `${info?.ino} ${info?.size} ${info?.mtime?.getTime()}`;
}
