// Hides from git each file that the installation changed, and changes it again when git writes it.
import { join } from "node:path";
import { runtime } from "../platform/runtime.ts";
import { shellQuote } from "../util/shell_quote.ts";

/** The shell commands that convert the file at the agent's `path` from stdin to stdout. */
export interface GitFilter {
  path: string;
  /** Prints the content for the repository. */
  clean: string;
  /** Prints the content for the workspace. */
  smudge: string;
}

/**
 * Its arguments are pairs of a file and the path prefix of its filter's scripts. git reports a file whose size differs from
 * the index's as modified without running the filter, so this resets the entry's stat data.
 */
export const CONFIGURE_FILTERS_SCRIPT = String.raw`git() { command git -c core.hooksPath=/dev/null "$@"; }
while [ $# -gt 0 ]; do (
  cd "${"${1%/*}"}" && name=${"${1##*/}"} && filter=${"${2##*/}"} && info=$(git rev-parse --git-path info) || exit
  mkdir -p "$info" && printf '\n%s\n' "$name.real" >> "$info/exclude"
  pattern=$(printf %s "$(git rev-parse --show-prefix)$name" | sed 's/[][*?\\]/\\&/g; s/["\\]/\\&/g')
  printf '\n"/%s" filter=%s\n' "$pattern" "$filter" >> "$info/attributes"
  git config "filter.$filter.clean" "$2-clean" && git config "filter.$filter.smudge" "$2-smudge"
  git ls-files -sz --full-name -- ":(literal)$name" | git update-index -z --index-info
  git update-index -q --refresh
); shift 2; done`;

/** The filter for a binary that has moved to `path`.real. `shimPath` is a copy of the shim that replaced it. */
export function createBinaryFilter(path: string, shimPath: string): GitFilter {
  const realPath = shellQuote(`${path}.real`);
  return { path, clean: `cat >/dev/null; cat ${realPath}`, smudge: `cat >${realPath}; cat ${shellQuote(shimPath)}` };
}

/** The filter for a script whose first line is `line` instead of `originalLine`, which is absent if `line` was inserted. */
export function createShebangFilter(path: string, line: string, originalLine?: string): GitFilter {
  const createReplacement = (from: string, print: string): string =>
    `IFS= read -r line || { printf %s "$line"; exit; }
case $line in ${from}) ${print} ;; *) printf '%s\\n' "$line" ;; esac; cat`;
  const createPrint = (text: string): string => `printf '%s\\n' ${shellQuote(text)}`;
  return {
    path,
    clean: createReplacement(shellQuote(line), originalLine ? createPrint(originalLine) : ":"),
    smudge: originalLine
      ? createReplacement(shellQuote(originalLine), createPrint(line))
      : createReplacement("[!#]* | '#'[!!]* | '#' | ''", `${createPrint(line)} "$line"`),
  };
}

/** Writes the scripts of `filters` in `directory`. Returns the arguments for `CONFIGURE_FILTERS_SCRIPT`. */
export function writeFilterScripts(directory: string, filters: readonly GitFilter[]): string[] {
  return filters.flatMap(({ path, ...commands }, index) => {
    const prefix = join(directory, `understudy-${index}`);
    for (const [kind, command] of Object.entries(commands)) {
      runtime.writeText(`${prefix}-${kind}`, `#!/bin/sh\n${command}\n`, 0o755);
    }
    return [path, prefix];
  });
}
