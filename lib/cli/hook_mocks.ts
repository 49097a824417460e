import { createInterceptions, nameMocks } from "../mocks/engine/declarations.ts";
import type { Interception } from "../mocks/engine/interceptor.ts";
import { runtime } from "../platform/runtime.ts";
import { loadCallMocks } from "../case/mocks_file.ts";
import { assertKnownNames, assertNoDeferredStubs } from "./known_names.ts";

/** Loads the mocks at `path` for a hook outside `run`. Throws an `InputError` for one that it cannot apply. */
export function loadHookMocks(path: string): Interception[] {
  // A hook's working directory changes when the agent runs `cd`, so the project directory is preferred.
  const decls = loadCallMocks(path, runtime.env("CLAUDE_PROJECT_DIR") || runtime.cwd());
  for (const assertValid of [assertKnownNames, assertNoDeferredStubs]) assertValid(path, nameMocks(decls));
  return createInterceptions(decls);
}
