// The names and command lines that are one program to its users.
import { VERSIONED_NAME } from "../core/same_program.ts";

/** The commands that download and start a program, with the subcommands that do so. */
const PACKAGE_RUNNERS: Readonly<Record<string, readonly string[]>> = {
  ...{ npx: [], pnpx: [], bunx: [], uvx: [] },
  ...{ npm: ["exec", "x"], pnpm: ["dlx", "exec"], yarn: ["dlx", "exec"], pipx: ["run"] },
};

/** Matches a package runner's option whose value is the next argument. */
const RUNNER_VALUE_OPTION = /^(-[cpw]|--(package|call|workspace|prefix|registry|cache|from|with|python|spec))$/;

/** The file names of the package runners. */
export const PACKAGE_RUNNER_NAMES: readonly string[] = Object.keys(PACKAGE_RUNNERS);

/** `program`, and the unversioned and `3` forms of a Python or pip. */
export function listAliases(program: string): string[] {
  const base = VERSIONED_NAME.exec(program)?.[1];
  return base ? [...new Set([program, base, `${base}3`])] : [program];
}

/** The name of the Python module of `program`: `pre_commit` for `pre-commit`, and `pip` for `pip3`. */
export function getModuleName(program: string): string {
  return program.replace(VERSIONED_NAME, "$1").replaceAll("-", "_");
}

/** The program that the package runner `name` starts when it gets `args`, without its `@version`. */
export function findRunnerTarget(
  name: string,
  args: readonly string[],
): { program: string; args: string[] } | undefined {
  if (!Object.hasOwn(PACKAGE_RUNNERS, name)) return undefined;
  const operandIndexes = args.keys().filter((index) =>
    !args[index].startsWith("-") && !RUNNER_VALUE_OPTION.test(args[index - 1] ?? "")
  ).toArray();
  const subcommands = PACKAGE_RUNNERS[name];
  if (subcommands.length > 0 && !subcommands.includes(args[operandIndexes.shift()!])) return undefined;
  const [index] = operandIndexes;
  if (index === undefined) return undefined;
  const separatorCount = name === "npm" && args[index + 1] === "--" ? 1 : 0;
  return { program: args[index].replace(/(?!^)@.*/, ""), args: args.slice(index + 1 + separatorCount) };
}
