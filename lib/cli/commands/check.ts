import { AGENTS } from "../../agents/registry.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { resolvePlaceholders } from "../../config/placeholders.ts";
import { assertValidSource } from "../../config/schema/validate.ts";
import { quote } from "../../util/text.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { createInterceptions, type MockCall, type NamedMocks } from "../../mocks/engine/declarations.ts";
import { matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { callDeclarationsSchema } from "../../mocks/formats/declaration_schema.ts";
import { readText } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import { isCallEval } from "../../case/case.ts";
import { createCaseSchema } from "../../case/case_schema.ts";
import { bindWorkspace, loadCallMocks } from "../../case/mocks_file.ts";
import { parseCase } from "../../case/parse_case.ts";
import { validateObservability } from "../../case/validate_observability.ts";
import { evaluateSpyLog } from "../../evaluation/evaluate_spy_log.ts";
import { formatEvalLines, formatSummaryLine } from "../../reporters/terminal.ts";
import type { Command } from "../command.ts";
import { assertKnownNames } from "../known_names.ts";
import { isColorEnabled, print } from "../output.ts";
import { getSpyFilePath, openSpyFile } from "../spy_file.ts";

export const command: Command = {
  help: `Usage: understudy check CASE --spy-file FILE [--mocks FILE]

Scores a case's called, not_called and called_in_order evals against a spy log. Other evals are skipped.

  --spy-file FILE  the log that the hook wrote (default: $ONEHARNESS_SPY_FILE)
  --mocks FILE     declarations that come before the case's own`,
  options: { mocks: "value", "spy-file": "value" },
  operands: [1, 1, "CASE"],

  run(args) {
    const [path] = args.operands;
    const spyFile = getSpyFilePath(args) ?? throwUsageError("--spy-file is missing: see --help");
    const { calls, harness, workspace = runtime.cwd() } = openSpyFile(spyFile);
    const shared = loadCallMocks(args.getValue("mocks"), workspace);
    const { source, ...parsed } = parseCase(
      parseYaml(readText(path), path),
      shared,
      createCaseSchema(callDeclarationsSchema),
    );
    const data = resolvePlaceholders(parsed.data, workspace);
    const set = { ...parsed.mocks, decls: bindWorkspace(parsed.mocks.decls, workspace) };
    if (!data.evals?.some(isCallEval)) {
      assertValidSource(source, [{
        code: "no_call_evals",
        path: ["evals"],
        message: "has no eval that a spy log can score: add called, not_called or called_in_order",
      }]);
    }
    const agent = AGENTS.find(({ name }) => name === harness);
    if (agent) assertValidSource(source, validateObservability(agent, { source, ...parsed }, {}));
    const observedTools = new Map<string, string[]>();
    const results = evaluateSpyLog(
      data.evals!,
      set,
      collectToolFields(calls(createRuleCheck(set, workspace)), observedTools),
    );
    assertKnownNames(path, set, data.evals!.filter(isCallEval), observedTools);
    print([...formatEvalLines(results, isColorEnabled()), formatSummaryLine(results)].join("\n"));
    return results.some(({ status }) => status === "failed") ? 1 : 0;
  },
};

/** Yields `calls`, and adds their tools and input fields to `observedTools`. */
function* collectToolFields(calls: Iterable<MockCall>, observedTools: Map<string, string[]>): Generator<MockCall> {
  for (const call of calls) {
    const fields = observedTools.get(call.tool ?? "") ?? [];
    observedTools.set(call.tool ?? "", fields);
    for (const key in call.input as object) if (fields.length < 100 && !fields.includes(key)) fields.push(key);
    yield call;
  }
}

/** Creates a check that a call's rule matches it. A log stores rule indexes, which are wrong under other mocks. */
function createRuleCheck({ decls }: NamedMocks, workspace: string): (call: MockCall, line: string) => void {
  const mocks = createInterceptions(decls);
  return (call, line) => {
    const { name, matcher } = mocks[call.rule ?? -1] ?? {};
    // A ruleset searches the raw event, and the hook's workspace may differ from the one in the log.
    const isConsistent = !matcher || matchesCall(matcher, new MatchTarget(call)) ||
      matchesCall({ ...matcher, literal: true }, new MatchTarget(call)) ||
      matchesCall(matcher, new MatchTarget(call, line)) ||
      matchesCall(matcher, new MatchTarget(call, extractRawEvent(line))) ||
      collectStrings(matcher).some((text) => text.includes(workspace));
    if (!isConsistent) {
      throw new Error(`it is from other mocks: its rule is now ${quote(name!)}, which does not match it`);
    }
  };
}

function extractRawEvent(line: string): string {
  const { event } = JSON.parse(line);
  return typeof event === "string" ? event : JSON.stringify(event);
}
