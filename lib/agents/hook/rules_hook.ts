import type { JsonObject } from "../../json/json_object.ts";
import type { AppliedAction } from "../../mocks/engine/declarations.ts";
import { createInterceptor, type Interception } from "../../mocks/engine/interceptor.ts";
import { MatchTarget } from "../../mocks/engine/matcher.ts";
import { getRulesetCall } from "../../mocks/formats/hook_event.ts";
import { stubCommand } from "../../mocks/formats/stub_command.ts";
import type { Harness } from "../agent.ts";
import type { HookCodec } from "./codec.ts";
import { assertOnlyDenies, type Hook, REWRITE_REASONS } from "./hook.ts";

/** The hook with oneharness's semantics: `rules` search the event's text, and a rewrite replaces the whole input. */
export function createRulesHook({ name, hooks }: Harness, rules: readonly Interception[]): Hook {
  if (hooks.rulesOnlyDeny || !hooks.rewrite) assertOnlyDenies(name, rules);
  const intercept = createInterceptor(rules);
  return (event, text) => {
    const result = intercept(new MatchTarget(getRulesetCall(event), text));
    return { ...result, verdict: result.action && createVerdict(hooks, result.action) };
  };
}

function createVerdict(codec: HookCodec, action: AppliedAction): JsonObject {
  if (action.kind === "deny") return codec.deny(action.message);
  return action.kind === "stub"
    ? codec.rewrite!({ command: stubCommand(action.output, action.exitCode) }, REWRITE_REASONS.stub)
    : codec.rewrite!(action.input, action.message ?? REWRITE_REASONS.rewrite);
}
