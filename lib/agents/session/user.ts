import type { Question } from "../../core/portable_call.ts";
import type { Channel } from "./channel.ts";

/** The text that the user types, or a request to compact the conversation. */
export type UserTurn = string | { compact: true };

/** The user of an agent. */
export interface User {
  /** A turn starts when the iterator yields it. */
  turns: Iterable<UserTurn>;
  /** Completes the slash command in `turn` from the agent's `commands`, as its menu would. Throws if none matches. */
  completeCommand(turn: string, commands: readonly string[]): string;
  /** Answers a permission prompt. `callId` is the model's id for the call, if the agent passes it on. */
  requestPermission(callId?: string): boolean;
  /** Responds to the `questions` of the call `callId`. There is an `answer` only if there is exactly one question. */
  answerQuestions(callId: string, questions: readonly Question[]): { allowed: boolean; answer?: string };
}

/** Drives an agent through all of the user's turns. Throws if the agent fails a turn. */
export type Session = (channel: Channel, user: User) => Promise<void>;

/** The name of the slash command that `text` starts with. A path is not a command. */
export function parseSlashCommand(text: string): string | undefined {
  return /^\/([\w:.-]+)(?=\s|$)/.exec(text)?.[1];
}
