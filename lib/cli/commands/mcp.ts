import { throwUsageError } from "../../core/usage_error.ts";
import type { Backend } from "../../mcp/backend.ts";
import { loadFake } from "../../mcp/fake/load_fake.ts";
import { runtime } from "../../platform/runtime.ts";
import type { Command } from "../command.ts";
import { print, warn } from "../output.ts";

export const command: Command = {
  help: `Usage: understudy mcp FILE
       understudy mcp --record FILE [--force] -- COMMAND...
       understudy mcp --check FILE -- COMMAND...

Serves the fake MCP server in FILE on stdio. For HTTP, use serve --mcp FILE.

  --record FILE  stand in front of the real server that COMMAND starts, and write its lists and results as a fake
  --force        record over a file that exists
  --check FILE   exit 1 if that server's tools, schemas or prompts no longer agree with the fake`,
  options: { record: "value", check: "value", force: "flag" },
  operands: [0, 1, "FILE"],
  takesCommand: true,

  async run(args) {
    args.requireOption("record", "force");
    const [file, record, check] = [args.operands[0], args.getValue("record"), args.getValue("check")];
    if ([file, record, check].filter(Boolean).length !== 1) {
      throwUsageError("give one of FILE, --record FILE and --check FILE");
    }
    if (file) {
      if (args.command) throwUsageError("a command needs --record or --check");
      const fake = await loadFake(file);
      const { FakeServer } = await import("../../mcp/serve/fake_server.ts");
      await serveStdio(new FakeServer(fake, { onRequestError: reportError }).backend);
      return 0;
    }
    if (!args.command?.length) throwUsageError("the real server is missing: give its command after --");
    const { checkServer, recordServer } = await import("../real_mcp.ts");
    return await (record
      ? recordServer(record, args.has("force"), args.command, serveStdio)
      : checkServer(check!, args.command));
  },
};

async function serveStdio(backend: Backend, onRequest?: (method: string) => void): Promise<void> {
  const { serveOverStdio } = await import("../../mcp/serve/stdio_server.ts");
  await serveOverStdio(backend, { input: runtime.stdinChunks(), print, onProblem: reportError, onRequest });
}

function reportError(problem: string): void {
  warn(`understudy: ${problem}`);
}
