import { listSkills } from "../../agents/tool_profile.ts";
import { GENERAL_SUBAGENTS } from "../../core/operations.ts";
import type { NativeCall } from "../../core/tool_call.ts";
import type { NamedMocks } from "../../mocks/engine/declarations.ts";
import { matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { describeCall } from "../../mocks/evals/describe_records.ts";
import { listSentTexts } from "../../trace/model_exchanges.ts";
import type { RunRecord, ToolCallRecord } from "../../trace/run_record.ts";
import { quote, truncate } from "../../util/text.ts";

/** Formats `call` for a message. */
export function formatCall(call: NativeCall): string {
  return truncate(describeCall(call), 200);
}

/** Formats the result of a call as the end of a message, or returns "" if the model received none. */
export function formatOutputSuffix({ result: { output } }: ToolCallRecord): string {
  return output === undefined ? "" : `: the model got ${quote(output, 200)}`;
}

/** The names of the declarations that match `call`. */
export function listMatchingMocks({ decls, names }: NamedMocks, call: NativeCall): string[] {
  const target = new MatchTarget(call);
  return names.filter((_, index) => matchesCall(decls[index].match, target));
}

/** The names of the skills or subagents that the agent listed for the model, with and without a plugin's prefix. */
export function listOfferedNames(kind: "skill" | "subagent", { agent: { tools }, trace }: RunRecord): string[] {
  const promptText = listSentTexts(trace).join("\n\n");
  const names = kind === "skill"
    ? listSkills(promptText, tools).map(({ name }) => name)
    : [...tools.listSubagents?.(promptText) ?? [], ...GENERAL_SUBAGENTS];
  return names.flatMap((name) => [name, name.replace(/^.*:/, "")]);
}
