import { InputError } from "../../core/input_error.ts";
import type { JsonObject } from "../../json/json_object.ts";
import type { Interception, InterceptResult } from "../../mocks/engine/interceptor.ts";

/** A hook's decision about one event. */
export interface HookResult extends InterceptResult {
  /** The agent's verdict. Without one, the call proceeds. */
  verdict?: JsonObject;
  /** Why the mocks could not be applied to the call, which is then denied. */
  error?: string;
}

/** Decides one `event`, which is `text` parsed, or `undefined` if `text` is not JSON. */
export type Hook = (event: unknown, text: string) => HookResult;

/** The reasons that accompany a changed input. */
export const REWRITE_REASONS = { stub: "stubbed by understudy", rewrite: "input rewritten by understudy" } as const;

/** Throws an `InputError` if one of `interceptions` is not a deny. `agent` is the name of an agent that can only deny. */
export function assertOnlyDenies(agent: string, interceptions: readonly Interception[]): void {
  const index = interceptions.findIndex(({ actions }) => actions[0].kind !== "deny");
  if (index < 0) return;
  const message = `rule ${index} is a ${interceptions[index].actions[0].kind}, but ${agent} can only deny a call`;
  throw new InputError({ code: "unsupported_action", message });
}
