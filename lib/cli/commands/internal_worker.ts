import { importWorkerMain } from "../../runner/worker/worker_process.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  help: "Usage: understudy --internal-worker\n\nRuns the jobs that arrive on stdin. Only run starts it.",
  options: {},
  operands: [0, 0, ""],
  run: async () => await (await importWorkerMain()).serveJobs(),
};
