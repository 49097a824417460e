import { loadScript } from "../../llm/playbook/load_playbook.ts";
import { serveForHarness } from "../../llm/serve_for_harness.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  help: `Usage: understudy --internal-mock-llm ADDR_FILE [SCRIPT]

Serves a built-in script or file:PATH on loopback until killed, and writes host:port to ADDR_FILE once it answers.`,
  options: {},
  operands: [1, 2, "ADDR_FILE"],

  async run({ operands: [addrFile, script = "final"] }) {
    await serveForHarness(addrFile, await loadScript(script));
    return 0;
  },
};
