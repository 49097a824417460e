import { dirname, join, relative, resolve } from "node:path";
import { InputError } from "../core/input_error.ts";
import { Source } from "../config/yaml/source.ts";
import { fingerprint } from "../llm/conversation/fingerprint.ts";
import { tryStat } from "../platform/files.ts";
import { isInside, listSelfAndAncestors, tryReadLink, tryRealPath } from "../platform/paths.ts";
import { collectFileSignatures, getFileSignature } from "../platform/file_signatures.ts";
import { waitForChange } from "../platform/watch_file.ts";
import { DEFAULTS_FILES, findDefaultsFile } from "../case/defaults.ts";
import { findCases, NEVER_SEARCHED } from "../case/find_cases.ts";
import { collectDependencies } from "../case/referenced_paths.ts";
import { getRootPaths } from "./select_cases.ts";
import type { RunConfig } from "./run_config.ts";

const POLL_MS = 100;

/** Detects which cases an edit affects, by polling. */
export class Watcher {
  /** The signature of each case's dependencies at the last `take`. */
  readonly #committed = new Map<string, string>();
  #paths: string[] = [];
  #baseline = "";
  readonly #ignoredPaths: string[];

  /** `outputs` are files that Understudy writes. Changes to them are ignored. */
  constructor(readonly config: RunConfig, outputs: readonly string[]) {
    this.#ignoredPaths = [...outputs, ...[1, 2].flatMap((fd) => tryReadLink(`/proc/self/fd/${fd}`) ?? [])].map((path) =>
      resolve(path)
    );
  }

  /** Scans the suite, even if it is invalid. Returns the case files that changed since the last call to `take`. */
  findChangedCases(): { files: Set<string>; commit(): void } {
    const { paths, mocks, command = [] } = this.config;
    const localDefaults = paths.length > 0 ? [] : this.#listDefaultsPaths(".");
    const roots = paths.length > 0 ? paths : ignoreInputError(() => getRootPaths(this.config));
    const common = [...mocks ? collectDependencies(mocks) : [], ...command.filter((word) => tryStat(word)?.isFile)];
    const files = roots.flatMap((root) => ignoreInputError(() => findCases(root).cases)).filter((each) =>
      each instanceof Source
    )
      .map(({ file }) => file);
    const defaults = new Map(
      [...new Set(files.map((file) => dirname(file)))].map((
        directory,
      ) => [directory, this.#listDefaultsPaths(directory)]),
    );
    const dependencies = files.map((
      file,
    ) => [...common, ...defaults.get(dirname(file))!, ...collectDependencies(file)]);
    this.#paths = [...new Set([...localDefaults, ...roots, ...common, ...dependencies.flat()])];
    const signatures = new Map(this.#paths.map((path) => [path, this.#computeSignature(path)]));
    this.#baseline = [...signatures.values()].join();
    const current = new Map(files.map((file, i) => [file, dependencies[i].map((path) => signatures.get(path)).join()]));
    return {
      files: new Set(files.filter((file) => current.get(file) !== this.#committed.get(file))),
      commit: () => current.forEach((signature, file) => this.#committed.set(file, signature)),
    };
  }

  /** Waits until a watched path has changed since `changedCases` and is stable, or `signal` aborts. */
  async waitForNextChange(signal: AbortSignal): Promise<void> {
    await waitForChange(
      () => this.#paths.map((path) => this.#computeSignature(path)).join(),
      this.#baseline,
      POLL_MS,
      signal,
    );
  }

  /** The defaults file for `directory`, its dependencies, and every path at which a defaults file could appear. */
  #listDefaultsPaths(directory: string): string[] {
    const candidates = listSelfAndAncestors(directory)
      .flatMap((each) => DEFAULTS_FILES.map((name) => join(each, name)));
    return [
      ...candidates,
      ...ignoreInputError(() => Array.from(collectDependencies(findDefaultsFile(directory) ?? candidates[0]))),
    ];
  }

  /** Computes the signature of a file or directory, including the targets of symlinks, which a run can read. */
  #computeSignature(path: string, visited: string[] = []): string {
    const info = tryStat(path);
    const realPath = info?.isDirectory && tryRealPath(path);
    if (!realPath) return getFileSignature(info);
    visited.push(realPath);
    const links: string[] = [];
    const signatures = collectFileSignatures(path, NEVER_SEARCHED, (link) => links.push(link));
    for (const output of this.#ignoredPaths) signatures.delete(relative(path, output));
    const targetSignatures = links.sort().flatMap((link) => tryRealPath(link) ?? [])
      .flatMap((target) =>
        visited.some((directory) => isInside(directory, target)) ? [] : this.#computeSignature(target, visited)
      );
    // Log files are ignored, because Understudy's output may be piped to one with `tee`.
    const entries = [...signatures].filter(([file]) => !file.endsWith(".log"));
    return fingerprint(new TextEncoder().encode([...entries.sort(), ...targetSignatures].join()));
  }
}

/** Returns [] on an `InputError`, which planning reports later. */
function ignoreInputError<T>(find: () => readonly T[]): readonly T[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
