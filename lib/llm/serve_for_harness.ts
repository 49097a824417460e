import { replaceFile } from "../platform/files.ts";
import { listen } from "../platform/listen.ts";
import type { Playbook } from "./playbook/playbook.ts";
import { withSessions } from "./playback/sessions.ts";
import { reportProblem } from "./service/service.ts";

/** Serves on loopback until the process ends. Writes `host:port` to `addressFile` once the server is listening. */
export async function serveForHarness(addressFile: string, playbook: Playbook): Promise<void> {
  const listener = await listen(withSessions(playbook, { onExchange: reportProblem, lenient: true }));
  try {
    replaceFile(addressFile, listener.address, "the address file");
    await listener.finished;
  } finally {
    await listener.close();
  }
}
