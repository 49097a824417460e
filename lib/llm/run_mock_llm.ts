import { loadScript } from "./playbook/load_playbook.ts";
import { serveForHarness } from "./serve_for_harness.ts";

/**
 * Serves a built-in script or `file:PATH` on loopback until the process ends. `host:port` is written to `addrFile`
 * once the server is listening. An invalid `script` rejects before that file is created.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { run } from "@understudy/understudy/mock-llm";
 *
 * await assert.rejects(run("addr.txt", "finl"), /unknown script "finl": did you mean "final"/);
 * ```
 */
export async function run(addrFile: string, script = "final"): Promise<void> {
  await serveForHarness(addrFile, await loadScript(script));
}
