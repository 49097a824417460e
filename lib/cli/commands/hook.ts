import { findHarness, HARNESSES } from "../../agents/registry.ts";
import { toJson } from "../../json/to_json.ts";
import { LIMITS } from "../../util/limits.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import type { Interception } from "../../mocks/engine/interceptor.ts";
import { toInterception } from "../../mocks/formats/ruleset.ts";
import { readAll, readText } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import type { Command } from "../command.ts";
import { createLoggedHook } from "../logged_hook.ts";
import { print } from "../output.ts";
import { getSpyFilePath } from "../spy_file.ts";

export const command: Command = {
  help: `Usage: understudy hook HARNESS [--mocks FILE | --rules FILE] [--spy-file FILE]

Reads one pre-tool event on stdin, records it, and prints the verdict, or nothing to let the call through.
Any failure exits 2 with a message, which blocks the call. "mock" is another name for this command.

  HARNESS          ${HARNESSES.map(({ name }) => name).join(", ")}
  --mocks FILE     a mocks file or a case file
  --rules FILE     a ruleset, applied as oneharness applies it
  --spy-file FILE  append a line for the event (default: $ONEHARNESS_SPY_FILE)`,
  options: { mocks: "value", rules: "value", "spy-file": "value" },
  operands: [1, 1, "HARNESS"],

  async run(args) {
    const harness = findHarness(args.operands[0]);
    const interceptions = await loadInterceptions(args.getValue("mocks"), args.getValue("rules"));
    const hook = createLoggedHook(harness, interceptions, getSpyFilePath(args), args.has("mocks") ? "mocks" : "rules");
    const response = hook(new TextDecoder().decode(readAll(runtime.stdin(), LIMITS.bodyBytes, "the event"))) ??
      (args.has("rules") ? undefined : harness.hooks.allow);
    if (response) print(toJson(response));
    return 0;
  },
};

/** The schema and YAML libraries are loaded only when there is a file. */
async function loadInterceptions(mocks?: string, rules?: string): Promise<Interception[]> {
  if (mocks !== undefined && rules !== undefined) throwUsageError("give --mocks or --rules, not both");
  if (mocks !== undefined) return (await import("../hook_mocks.ts")).loadHookMocks(mocks);
  if (rules === undefined) return [];
  const { parseRules } = await import("../../mocks/formats/parse_rules.ts");
  return parseRules(readText(rules), rules).rules.map(toInterception);
}
