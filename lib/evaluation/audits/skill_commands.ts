import { parseSlashCommand } from "../../agents/session/user.ts";
import { getToolKinds } from "../../core/operations.ts";
import { getMatcher } from "../../mocks/engine/declarations.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";
import { listMatchingMocks, listOfferedNames } from "./shared.ts";

/** Finds a mock of a skill that the user's slash command loaded without a tool call. A spy observes only calls. */
export const skillCommandsAudit: Evaluator = {
  evaluate(_, run) {
    const { trace, calls, case: { mocks } } = run;
    const listSkillMocks = (name: string): string[] =>
      listMatchingMocks(mocks, { tool: "skill", input: { name } }).filter((mock) =>
        mocks.ruleNames.includes(mock) && getToolKinds(getMatcher(mocks, mock).tool ?? "").includes("skill")
      );
    return trace.list("user_turn").flatMap(({ text }, index) => {
      const command = parseSlashCommand(text);
      const wasSent = trace.list("model_exchange").some(({ turn, aside }) => turn === index + 1 && !aside);
      if (!command || !wasSent) return [];
      // A command that is not a listed skill may be a built-in one, which a mock of every skill does not cover.
      const catchAllMocks = listOfferedNames("skill", run).includes(command) ? [] : listSkillMocks("\ufffd");
      const mock = listSkillMocks(command).find((name) => !catchAllMocks.includes(name));
      // An agent may perform the command with a call of its own, to which the mock applies.
      if (!mock || calls.some(({ exchange, decision }) => !exchange && decision.mock === mock)) return [];
      return createProblem(
        "hook_bypassed",
        `\`${mock}\` covers the skill that the user's /${command} loaded, but a slash command is not a tool call, so ` +
          "no mock applies to it: use a skill step to test the mock, or a spy to assert only on the model's calls",
      );
    });
  },
};
