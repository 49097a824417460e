import type { AgentAdapter } from "../agents/agent.ts";
import type { Source } from "../config/yaml/source.ts";
import { shellQuote } from "../util/shell_quote.ts";

/** What to run, from the command line or `runCase`. The defaults above each case supply what is omitted. */
export interface RunConfig {
  /** Case files and directories. */
  paths: readonly string[];
  /** A case that is not a file. It replaces `paths`. */
  inlineCase?: Source;
  /** Selects the cases whose name or path contains one of these. */
  filters?: readonly string[];
  agents?: readonly string[];
  command?: readonly string[];
  mocks?: string;
  timeout?: number;
  model?: string;
  live?: { upstream?: string; record: boolean; force: boolean };
  /** Other flags that a rerun needs. */
  flags?: readonly string[];
}

/** The command line that runs only the case in `file` on `agent`. */
export function formatRerunCommand(
  { command, mocks, timeout, model, live, flags = [] }: RunConfig,
  file: string,
  agent: AgentAdapter,
): string {
  const options = { agent: agent.command ? undefined : agent.name, mocks, timeout, model, upstream: live?.upstream };
  return [
    ...["understudy", "run", file.replace(/^-/, "./-")],
    ...Object.entries(options).flatMap(([name, value]) => value === undefined ? [] : [`--${name}`, String(value)]),
    ...live ? ["--live"] : [],
    ...flags,
    ...command ? ["--", ...command] : [],
  ].map((word) => /^[\w./:@%+,-]+$/.test(word) ? word : shellQuote(word)).join(" ");
}
