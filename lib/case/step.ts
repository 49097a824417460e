import type { FieldPredicate } from "../matching/predicate.ts";
import { PORTABLE_KINDS, type PortableCall } from "../core/portable_call.ts";
import type { Outcome } from "../core/tool_call.ts";

/** The keys that make a step a call. */
export const CALL_KINDS = [...PORTABLE_KINDS, "tool"] as const;

/** One step of a conversation. It has `user`, `say`, `compact` or one of `CALL_KINDS`. */
export interface Step extends Omit<PortableCall, "shell" | "subagent"> {
  user?: string;
  say?: string;
  compact?: true;
  /** A list is one call for each item. */
  shell?: string | string[];
  subagent?: { prompt: string; name?: string; steps?: Step[] };
  tool?: string;
  arguments?: Record<string, unknown>;
  input?: string;
  expect?: Outcome;
  /** What blocks it: a predicate on a hook's command or module file, or on a permission rule. It implies `expect`. */
  by?: { hook?: FieldPredicate; rule?: FieldPredicate };
  /** A predicate on the tool's own output. */
  result?: FieldPredicate;
  /** The exit status of a `shell` step's command. */
  exit_code?: number;
  /** Whether the tool of any other call fails. */
  error?: boolean;
  /** Whether the user is asked for permission. */
  asked?: boolean;
  /** The option that the user selects for a `question`. For any other call, `allow` or `deny`. */
  answer?: string;
}

/** Whether `step` reads, writes or edits a file. */
export function isFileStep({ read, write, edit }: Step): boolean {
  return (read ?? write ?? edit) !== undefined;
}
