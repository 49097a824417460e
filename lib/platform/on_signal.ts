import { runtime } from "./runtime.ts";

/** The exit status that a shell gives for each signal that we handle. */
export const SIGNALS = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129, SIGQUIT: 131 };

/** Replaces the default handlers of `SIGNALS` with `listener`, which receives the signal's exit status. */
export function onSignal(listener: (status: number) => void): void {
  for (const [name, status] of Object.entries(SIGNALS)) {
    if (name === "SIGINT" || runtime.os() !== "windows") {
      runtime.onSignal(name, () => listener(status));
    }
  }
}
