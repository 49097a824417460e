import type { LoadedCase } from "../case/load_case.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

/** Whether a command in the run can have no effect outside the run's directory, so that it is safe to repeat. */
export function isConfined({ sandbox, loaded: { access } }: { sandbox: Sandbox | null; loaded: LoadedCase }): boolean {
  return sandbox !== null && !access.network && access.write.length === 0;
}
