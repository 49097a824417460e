import { hasToolCalls } from "../../llm/playback/choose_turn.ts";
import { findUnusedReplies } from "../../llm/playback/unused_replies.ts";
import type { Playbook } from "../../llm/playbook/playbook.ts";
import type { ModelExchange } from "../../trace/events.ts";
import { quote } from "../../util/text.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";

/** Checks that every request got a reply, every scripted reply was used, and every result has the id of an open call. */
export const modelAudit: Evaluator = {
  evaluate(_, { trace, case: { playbook, compiled } }) {
    const exchanges = trace.list("model_exchange");
    // Steps report their own unused and missed replies.
    const hasSteps = compiled?.turnOffsets !== undefined;
    // An agent may retry a miss with other settings, so only the first is reported.
    const { problem, problemCode, miss } = exchanges.find(({ problem }) => problem) ?? {};
    if (problem) {
      if (hasSteps && problemCode === "rule_replies_exhausted") {
        return [
          createProblem(
            problemCode,
            `a subagent went on past its steps, as it does when a SubagentStop hook blocks: ${problem}`,
          ),
        ];
      }
      return hasSteps && miss ? [] : [createProblem(problemCode ?? "request_failed", problem)];
    }
    if (hasSteps) return checkResultIds(exchanges);
    if (exchanges.length > 0) {
      return [...playbook ? checkPlaybookUsed(exchanges, playbook) : [], ...checkResultIds(exchanges)];
    }
    const expectsNoRequest = playbook?.replies?.length === 0 && !playbook.match?.length;
    return expectsNoRequest ? [] : [createProblem("model_not_called", "the agent never called the model")];
  },
};

function checkPlaybookUsed(exchanges: readonly ModelExchange[], playbook: Playbook): CheckResult[] {
  const unused = findUnusedReplies(playbook, new Set(exchanges.filter(({ reply }) => reply).map(({ entry }) => entry)));
  if (unused.length > 0) return unused.map((message) => createProblem("unused_replies", message));
  const ruleIndex = playbook.match?.findIndex(hasToolCalls) ?? -1;
  if (ruleIndex < 0 || exchanges.some(({ reply }) => reply?.calls.length)) return [];
  return [
    createProblem(
      "unused_calls",
      `the playbook has calls, and none was made: no request met the conditions of match[${ruleIndex}]`,
    ),
  ];
}

/** Vendors reject a result that matches no call in the model's last reply, and a second result for one call. */
function checkResultIds(exchanges: readonly ModelExchange[]): CheckResult[] {
  for (const [index, { newMessages, openCallIds }] of exchanges.entries()) {
    const openIds = new Set(
      openCallIds ?? exchanges.slice(0, index).flatMap(({ reply }) => reply?.calls.map(({ id }) => id) ?? []),
    );
    if (openIds.has("")) continue;
    const { callId } = newMessages.find(({ role, callId }) =>
      role === "tool" && callId !== undefined && !openIds.delete(callId)
    ) ?? {};
    if (callId === undefined) continue;
    return [
      createProblem(
        "unknown_call_id",
        `the agent sent a result under the id ${quote(callId)}, which is not that of an open call`,
      ),
    ];
  }
  return [];
}
