import { parseSlashCommand, type User, type UserTurn } from "../agents/session/user.ts";
import type { CompiledSteps } from "../case/compile_steps.ts";
import { resolveQualifiedName } from "../core/resolve_qualified_name.ts";
import { isAuxiliaryCall } from "../llm/conversation/call_ids.ts";
import type { ModelExchange } from "../trace/events.ts";
import type { Trace } from "../trace/trace.ts";
import { findNearest } from "../util/suggest.ts";

/** The extra turn for an agent that ends its turn at a denial, so that the remaining steps still run. */
const CONTINUE_TURN = "Go on.";

/** The user of a run, who follows `compiled`, or else sends `input`. Turns and answers are appended to `trace`. */
export function createScriptedUser(trace: Trace, compiled: CompiledSteps | undefined, input: string): User {
  const deniedEntries = new Set(compiled?.steps.filter(({ step }) => step.answer === "deny").map(({ entry }) => entry));

  function* generateTurns(): Generator<UserTurn> {
    for (const turn of compiled?.turns ?? [input]) {
      trace.append("user_turn", { text: typeof turn === "string" ? turn : "/compact" });
      yield turn;
      for (let handled, prompt; (prompt = trace.list("permission_prompt").at(-1)) !== handled; handled = prompt) {
        const { allowed, sequence } = prompt!;
        if (
          !allowed && trace.list("model_exchange").every((exchange) => exchange.aside || exchange.sequence < sequence)
        ) yield CONTINUE_TURN;
      }
    }
  }

  function findCall(callId?: string): { exchange?: ModelExchange; id?: string } {
    const calls = trace.list("model_exchange").flatMap((exchange) =>
      exchange.reply?.calls.map(({ id }) => ({ exchange, id })) ?? []
    );
    // Some agents add a prefix to the id.
    return calls.findLast(({ id }) => id && callId?.endsWith(id)) ?? calls.at(-1) ?? {};
  }

  return {
    turns: generateTurns(),

    completeCommand(turn, commands) {
      const typed = parseSlashCommand(turn)!;
      const name = resolveQualifiedName(typed, commands);
      if (name || !compiled) return turn.replace(typed, () => name ?? typed);
      const stripPlugin = (command: string): string => command.replace(/^.*:/, "");
      const nearest = findNearest(typed, commands.flatMap((command) => [command, stripPlugin(command)])) ??
        // Qwen Code renames a command whose name is in use to `EXTENSION.NAME`.
        commands.find((command) => `.${command}`.endsWith(`.${stripPlugin(typed)}`));
      const hint = nearest === typed
        ? ": several plugins have one, so give its plugin's prefix"
        : nearest
        ? `: did you mean /${nearest}?`
        : "";
      const message = `the agent has no command /${typed}${hint}`;
      trace.append("turn_rejected", { turn: trace.list("user_turn").length, message });
      throw new Error(message);
    },

    requestPermission(callId) {
      const { exchange, id } = findCall(callId);
      // A step denies its own call, and not that call's prerequisite.
      const allowed = !deniedEntries.has(exchange?.entry ?? undefined) || isAuxiliaryCall(id);
      trace.append("permission_prompt", { exchange: exchange?.sequence, id, allowed });
      return allowed;
    },

    answerQuestions(callId, questions) {
      const { exchange, id } = findCall(callId);
      const { step, selectedOption } = compiled?.steps.find(({ call, entry }) => call && entry === exchange?.entry) ??
        {};
      const answer = questions.length === 1
        ? questions[0].options.find((option) => option === selectedOption)
        : undefined;
      // A `tool` step treats the dialog as a permission prompt. The user dismisses a question that no step answers.
      const allowed = answer !== undefined || step?.tool !== undefined && step.answer !== "deny";
      trace.append("permission_prompt", { exchange: exchange?.sequence, id, allowed, answer });
      return { allowed, answer };
    },
  };
}
