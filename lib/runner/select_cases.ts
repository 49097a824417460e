import { mapCollectingErrors } from "../core/map_collecting_errors.ts";
import { InputError } from "../core/input_error.ts";
import { findNearest } from "../util/suggest.ts";
import { formatCount, quote } from "../util/text.ts";
import { throwUsageError } from "../core/usage_error.ts";
import { Source } from "../config/yaml/source.ts";
import { type DiscoveryResult, findCases } from "../case/find_cases.ts";
import { getCaseName } from "../case/parse_case.ts";
import { Suite } from "../case/suite.ts";
import type { RunConfig } from "./run_config.ts";

const MAX_SKIPPED_NOTES = 20;

/** Returns `paths`, or if it is empty the `cases` of the defaults file for the current directory. */
export function getRootPaths({ paths }: RunConfig, suite: Suite = new Suite()): readonly string[] {
  return paths.length > 0 ? paths : suite.getDefaults(".")?.cases ??
    throwUsageError(
      "CASE_OR_DIR is missing, and there is no understudy.yaml here or above: see --help, or run understudy init",
    );
}

/** Finds the cases that `config` selects, in order. `onNote` receives a line for each omission. */
export async function selectCases(
  config: RunConfig,
  suite: Suite,
  onNote: (line: string) => void,
): Promise<DiscoveryResult["cases"]> {
  if (config.inlineCase) return [config.inlineCase];
  const found = await mapCollectingErrors(getRootPaths(config, suite), findCases);
  const skipped = found.flatMap((each) => each.skipped);
  for (const line of skipped.slice(0, MAX_SKIPPED_NOTES)) onNote(`skipped ${line}`);
  if (skipped.length > MAX_SKIPPED_NOTES) onNote(`skipped ${skipped.length - MAX_SKIPPED_NOTES} more files`);
  const cases = found.flatMap((each) => each.cases);
  // An unparsable file is always kept, because a filter might match its name.
  const [sources, errors] = [
    cases.filter((each) => each instanceof Source),
    cases.filter((each) => each instanceof InputError),
  ];
  const selected = new Set((config.filters ?? []).flatMap((filter) => {
    const matches = sources.filter((source) =>
      `${getCaseName(source)}\n${source.file}`.toLowerCase().includes(filter.replace(/^\.\//, "").toLowerCase())
    );
    if (matches.length > 0 || errors.length > 0) return matches;
    const suggestion = findNearest(
      filter,
      sources.flatMap((source) => [getCaseName(source), ...getCaseName(source).split(/\W+/)]),
    );
    throwUsageError(
      `--filter ${quote(filter)} is in no case's name or path${suggestion ? `: did you mean "${suggestion}"?` : ""}`,
    );
  }));
  if (!config.filters?.length) return cases;
  if (selected.size < sources.length) {
    onNote(`--filter left out ${formatCount(sources.length - selected.size, "case")}`);
  }
  return cases.filter((each) => each instanceof InputError || selected.has(each));
}
