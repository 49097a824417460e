// Shims report only the mocked names, so the evidence for a misspelled `program` includes commands' text and files' names.
import { delimiter } from "node:path";
import { isAnagram } from "../../matching/near_miss.ts";
import { tryStat } from "../../platform/files.ts";
import { findProgram } from "../../platform/find_program.ts";
import { runtime } from "../../platform/runtime.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { computeEditDistance } from "../../util/suggest.ts";
import { expandGlob } from "../evals/expand_glob.ts";

/** Shorter names are often transpositions of unrelated programs: `gh` and `hg`, `act` and `cat`. */
const MIN_INSTALLED_NAME_LENGTH = 4;

/** The entries of `names` that `program` may misspell. There are none if a file named `program` exists. */
export function listIntendedPrograms(program: string, names: readonly string[], run: RunRecord): string[] {
  if (names.includes(program)) return [];
  const candidates = [...new Set(names)].filter((name) => isNearName(program, name));
  const exists = (): boolean =>
    findProgram(program) !== undefined ||
    expandGlob(`**/${program}`, run.locateFile).some(({ hostPath }) => tryStat(hostPath)?.isFile);
  return candidates.length === 0 || exists() ? [] : candidates;
}

/**
 * The programs on PATH that differ from `program` only in case or by a transposition, if it is not installed itself.
 * Among so many names, any other typo is often a distinct program: `podman` and `pod2man`.
 */
export function listNearInstalledPrograms(program: string): string[] {
  if (program.length < MIN_INSTALLED_NAME_LENGTH || findProgram(program)) return [];
  return (runtime.env("PATH") ?? "").split(delimiter).flatMap(listFileNames)
    .filter((name) => isAnagram(program, name) && isNearName(program, name) && findProgram(name));
}

/** A directory on PATH may be missing or unreadable. */
function listFileNames(directory: string): string[] {
  try {
    return runtime.readDirectory(directory).map(({ name }) => name);
  } catch {
    return [];
  }
}

/**
 * Whether two names differ only in case, in their extension, or by one typo. Distinct programs often differ in their
 * first or last character (`npm`, `pnpm`, `npx`), or have short names, so there only a transposition counts.
 */
function isNearName(first: string, second: string): boolean {
  const [a, b] = [first, second].map((name) => name.toLowerCase().replace(/(?<=.)\.[a-z]+$/, ""));
  if (a === b) return true;
  if (Math.abs(a.length - b.length) > 1 || computeEditDistance(a, b) > 1) return false;
  return isAnagram(a, b) || Math.max(a.length, b.length) >= 5 && a[0] === b[0] && a.at(-1) === b.at(-1);
}
