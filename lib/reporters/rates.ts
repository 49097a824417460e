import { type CaseResult, hasFailed } from "./case_result.ts";

/** The runs of each case on each agent. */
export function groupRuns(results: readonly CaseResult[]): CaseResult[][] {
  return [...Map.groupBy(results, ({ file, agent }) => `${agent} ${file}`).values()];
}

/** How many runs were made, and how many of them passed. */
export function getPassRate(results: readonly CaseResult[]): { passed: number; runs: number } {
  const passed = results.filter(({ status }) => status === "passed").length;
  return { passed, runs: passed + results.filter(hasFailed).length };
}

/** A run's name, with its number if it is one of several. */
export function formatRunName({ name, attempt }: Pick<CaseResult, "name" | "attempt">): string {
  return attempt ? `${name} #${attempt}` : name;
}

/** The results, with its file's path after each name that two files share. */
export function withDistinctNames(results: readonly CaseResult[]): CaseResult[] {
  const byName = Map.groupBy(results, ({ name }) => name);
  const shared = new Set(
    [...byName].flatMap(([name, all]) => all.some(({ file }) => file !== all[0].file) ? name : []),
  );
  return results.map((result) =>
    shared.has(result.name) ? { ...result, name: `${result.name} (${result.file})` } : result
  );
}
