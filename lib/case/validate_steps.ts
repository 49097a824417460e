import type { ValidationIssue } from "../config/schema/validate.ts";
import { createInterceptions, type NamedMocks } from "../mocks/engine/declarations.ts";
import { createInterceptor } from "../mocks/engine/interceptor.ts";
import { MatchTarget } from "../mocks/engine/matcher.ts";
import { quote } from "../util/text.ts";
import { type Case, hasReplies } from "./case.ts";
import { type CompiledSteps, scriptsModel } from "./compile_steps.ts";

/** Explains that a step cannot test the permissions of a call that `mock` intercepts. */
export function describeHiddenPermission(mock: string | null): string {
  return `the mock ${quote(mock ?? "?")} hides this call from the permission rules, so asked and answer would prove ` +
    "nothing: mock its program, with match: { program: NAME }";
}

/** Finds steps that conflict with the rest of their case. */
export function validateSteps(
  { input, llm, steps }: Case,
  compiled: CompiledSteps,
  mocks: NamedMocks,
  isLive: boolean,
): ValidationIssue[] {
  const issues: ValidationIssue[] = [];
  const addConflict = (key: string, message: string): number =>
    issues.push({ code: "conflicting_keys", path: [key], message });
  if (input !== undefined) addConflict("input", "cannot stand beside steps: make it a user step");
  if (scriptsModel(steps!)) {
    if (isLive) addConflict("steps", "script the model, and --live uses a real one: keep only the user steps");
    else if (hasReplies(llm)) addConflict("llm", "can only have match rules beside steps that script the model");
  }
  const intercept = createInterceptor(createInterceptions(mocks.decls));
  for (const { step, call, path } of compiled.steps) {
    if (call?.shell === undefined || step.asked === undefined && !step.answer) continue;
    const { action, record } = intercept(new MatchTarget({ tool: "Bash", input: { command: call.shell } }));
    if (action) issues.push({ code: "permission_hidden", path, message: describeHiddenPermission(record.mock) });
  }
  return issues;
}
