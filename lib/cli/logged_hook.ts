import type { Harness } from "../agents/agent.ts";
import type { HookResult } from "../agents/hook/hook.ts";
import { createMocksHook } from "../agents/hook/mocks_hook.ts";
import { createRulesHook } from "../agents/hook/rules_hook.ts";
import { getKnownTools } from "../agents/registry.ts";
import { throwUsageError } from "../core/usage_error.ts";
import type { JsonObject } from "../json/json_object.ts";
import type { Interception } from "../mocks/engine/interceptor.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { formatSpyLine } from "../mocks/formats/spy_log.ts";
import { appendToSpyFile, countCalls } from "./spy_file.ts";

/** Returns a function that logs an event's text to `spyFile` and returns the verdict. If it throws, block the call. */
export function createLoggedHook(
  harness: Harness,
  interceptions: readonly Interception[],
  spyFile: string | undefined,
  kind: "mocks" | "rules",
): (text: string) => JsonObject | undefined {
  const hook = kind === "mocks"
    ? createMocksHook(harness, interceptions, {
      counter: (rule) => countCalls(spyFile!, rule),
      getCatalog: getKnownTools,
    })
    : createRulesHook(harness, interceptions);
  const hasSequence = interceptions.some(({ actions }) => actions.length > 1);
  if (spyFile === undefined && hasSequence) {
    throwUsageError("a stub sequence counts its calls in the spy file: pass --spy-file");
  }
  return (text) => {
    const event = tryParseJson(text);
    const formatLine = ({ record }: HookResult): string => formatSpyLine(harness.name, text, event, record);
    const { verdict, error, record } = spyFile === undefined
      ? hook(event, text)
      : appendToSpyFile(spyFile, hasSequence, () => hook(event, text), formatLine);
    if (error && record.rule === null) throw new Error(error);
    return verdict;
  };
}
