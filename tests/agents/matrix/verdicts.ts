// The expected verdict of a step or an eval. One without a verdict must pass.

/** A symbol key, which `JSON.stringify` omits from the case file. */
const VERDICT = Symbol("verdict");

/** Marks a step or an eval that must fail with `code` and a summary that matches `message`. */
export const expectFailure = (check, code, message) => ({ ...check, [VERDICT]: { status: "failed", code, message } });

/** Marks an eval that must be skipped with `code` and a summary that matches `message`. */
export const expectSkip = (check, code, message) => ({ ...check, [VERDICT]: { status: "skipped", code, message } });

export const getVerdict = (check) => check[VERDICT] ?? { status: "passed" };

/** Each of `steps` and of their subagents' steps, with its path in the case. */
export function listSteps(steps = [], basePath = ["steps"]) {
  return steps.flatMap((step, index) => [
    { step, path: [...basePath, index] },
    ...listSteps(step.subagent?.steps, [...basePath, index, "subagent", "steps"]),
  ]);
}
