import type { ConversationProfile } from "../agents/conversation_profile.ts";
import type { UserTurn } from "../agents/session/user.ts";
import type { ValidationIssue } from "../config/schema/validate.ts";
import type { Path } from "../config/yaml/source.ts";
import { formatEntry } from "../llm/playbook/entry.ts";
import type { MatchRule, Playbook, ScriptedCall, Turn } from "../llm/playbook/playbook.ts";
import type { Step } from "./step.ts";

/** The reply that ends a turn with no `say`. */
export const DEFAULT_ANSWER = "Done.";

/** A step, or one item of a step's `shell` list. */
export interface CompiledStep {
  path: Path;
  step: Step;
  /** The label of its reply in the playbook. For `compact`, that of the previous reply. A `user` step has none. */
  entry?: string;
  call?: ScriptedCall;
  /** The `answer` of a `question` step. It is removed from `step`, where it would mean a permission. */
  selectedOption?: string;
  /** The number of the user's turn that contains it, from 1. */
  turn: number;
}

/** A case's steps, as the user's turns and the positions of the model's replies. */
export interface CompiledSteps {
  steps: CompiledStep[];
  turns: UserTurn[];
  /** The index of each turn's first reply, then the number of replies. Absent if `llm` or a live model replies. */
  turnOffsets?: number[];
  /** The labels of the replies that were added to end a turn. */
  implicitEntries: string[];
  /** The indices of the replies after which the agent must compact within a turn. */
  inTurnCompactions: number[];
}

/** Whether `steps` contain a reply of the model. */
export function scriptsModel(steps: readonly Step[]): boolean {
  return steps.some(({ user, compact }) => user === undefined && !compact);
}

/** Compiles `steps` into a playbook that starts with the case's own `rules`. Adds ordering errors to `issues`. */
export function compileSteps(
  steps: readonly Step[],
  rules: readonly MatchRule[],
  issues: ValidationIssue[],
): { compiled: CompiledSteps; playbook: Playbook } {
  const playbook = { match: [...rules], replies: [] };
  const turnOffsets: number[] = [];
  const compiled: CompiledSteps = { steps: [], turns: [], turnOffsets, implicitEntries: [], inTurnCompactions: [] };

  /** Appends to `replies`, which belong to `match[rule]` for a subagent. */
  function compileConversation(steps: readonly Step[], basePath: Path, replies: Turn[], rule?: number): void {
    const isMain = rule === undefined;
    const getLastEntry = (): string => formatEntry({ rule, list: "replies", index: replies.length - 1 });
    let isTurnOpen = !isMain;
    const endTurn = (): void => {
      if (isTurnOpen) {
        replies.push({ content: DEFAULT_ANSWER });
        compiled.implicitEntries.push(getLastEntry());
      }
      isTurnOpen = false;
    };
    const beginTurn = (turn: UserTurn): void => {
      endTurn();
      compiled.turns.push(turn);
      turnOffsets.push(replies.length);
    };
    for (const [index, declared] of steps.entries()) {
      const step: Step = declared.by ? { ...declared, expect: "blocked" } : declared;
      const [path, previous, next] = [[...basePath, index], steps[index - 1], steps[index + 1]];
      const addIssue = (code: string, message: string): void => void issues.push({ code, path, message });
      const addStep = (fields?: Partial<CompiledStep>): void =>
        void compiled.steps.push({ path, step, entry: getLastEntry(), turn: compiled.turns.length, ...fields });
      const followsCompactTurn = typeof compiled.turns.at(-1) === "object" && !step.compact;
      if (!isMain && (step.user ?? step.compact)) {
        addIssue("invalid_subagent_step", "a subagent's steps are calls and say");
      } else if (step.user !== undefined) {
        beginTurn(step.user);
        isTurnOpen = step.expect !== "blocked";
        addStep({ entry: undefined });
      } else if (isMain && !previous) addIssue("step_outside_turn", "the first step must be user");
      else if (isMain && (previous.user && !isTurnOpen || followsCompactTurn)) {
        const reason = previous.compact ? ", since a compact that follows no call is a turn of its own" : "";
        addIssue("step_outside_turn", `no turn is going on here${reason}: a user step must come next`);
      } else if (step.compact) {
        const inTurn = isTurnOpen && !previous.user && next !== undefined && !next.user;
        if (!inTurn) beginTurn({ compact: true });
        else compiled.inTurnCompactions.push(replies.length - 1);
        addStep();
      } else if (step.say !== undefined) {
        isTurnOpen = false;
        replies.push({ content: step.say });
        addStep();
      } else {
        isTurnOpen = true;
        for (const [item, call] of listCalls(step).entries()) {
          replies.push({ tool_calls: [call], strict: step.expect === "rejected" ? false : undefined });
          addStep({
            call,
            ...Array.isArray(step.shell) && { path: [...path, "shell", item] },
            ...step.question && { step: { ...step, answer: undefined }, selectedOption: step.answer },
          });
        }
        if (!step.subagent) continue;
        const subagentRule = { when: { prompt: step.subagent.prompt.trim() }, replies: [] };
        const otherPrompts = [...compiled.turns, ...playbook.match.map(({ when }) => when?.prompt)];
        if (otherPrompts.some((other) => typeof other === "string" && other.trim() === subagentRule.when.prompt)) {
          addIssue(
            "duplicate_prompt",
            "a subagent is known by its prompt, so that must differ from the user's and from other subagents'",
          );
        }
        const ruleIndex = playbook.match.push(subagentRule) - 1;
        compileConversation(step.subagent.steps ?? [], [...path, "subagent", "steps"], subagentRule.replies, ruleIndex);
      }
    }
    endTurn();
  }

  compileConversation(steps, ["steps"], playbook.replies);
  turnOffsets.push(playbook.replies.length);
  return { compiled, playbook };
}

/** A copy of `playbook` whose replies report the token usage at which the agent compacts, where `compiled` requires it. */
export function addCompactionUsage(
  playbook: Playbook,
  { inTurnCompactions, turns, turnOffsets }: CompiledSteps,
  tokens: ConversationProfile["compactionTokens"],
): Playbook {
  const replies = playbook.replies && [...playbook.replies];
  for (const index of turnOffsets ? inTurnCompactions : []) {
    replies![index] = { ...replies![index], usage: { prompt_tokens: tokens?.inTurn } };
  }
  const prompt_tokens = turns.some((turn) => typeof turn === "object") ? tokens?.betweenTurns : undefined;
  if (prompt_tokens === undefined) return { ...playbook, replies };
  // Any reply may be the last before the user compacts, since a match rule may give it.
  const addUsage = <T extends Turn>(turn: T): T => ({ ...turn, usage: { prompt_tokens, ...turn.usage } });
  const addToLists = <T extends Pick<Playbook, "replies" | "sequence">>(script: T): T => ({
    ...script,
    replies: script.replies?.map(addUsage),
    sequence: script.sequence?.map(addUsage),
  });
  return {
    ...addToLists({ ...playbook, replies }),
    turns: playbook.turns?.map(addUsage),
    match: playbook.match?.map((rule) => addToLists(addUsage(rule))),
  };
}

function listCalls(
  { shell, read, write, edit, skill, mcp, subagent, question, tool, input, arguments: args }: Step,
): ScriptedCall[] {
  if (shell !== undefined) return [shell].flat().map((command) => ({ shell: command, arguments: args }));
  const task = subagent && { prompt: subagent.prompt.trim(), name: subagent.name };
  return [{ name: tool, read, write, edit, skill, mcp, subagent: task, question, input, arguments: args }];
}
