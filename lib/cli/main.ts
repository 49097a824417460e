import config from "../../deno.json" with { type: "json" };
import { InputError } from "../core/input_error.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { getErrorMessage, quote } from "../util/text.ts";
import { throwUsageError } from "../core/usage_error.ts";
import { Arguments, type Command } from "./command.ts";
import { print, warn } from "./output.ts";

const HELP = `Understudy makes AI agents testable by standing in for their model and their tools.

Usage:
  understudy init                             write a first case for this repository
  understudy run [CASE_OR_DIR...]             run cases on a real agent, offline
  understudy serve [SCRIPT | PLAYBOOK]        serve a scripted model and the hook, or record a real model
  understudy mcp FILE                         serve a fake MCP server on stdio, or record a real one
  understudy hook HARNESS                     answer one pre-tool hook event
  understudy check CASE --spy-file FILE       score a case against a spy log
  understudy validate FILE...                 check files without running anything
  understudy schema KIND                      print a JSON Schema for editors
  understudy --mocks FILE                     print a mocks file's ruleset
  understudy --version

Each command takes --help.
Exit status: 0 passed, 1 an eval failed, 2 bad input or usage, 3 the agent or the machine failed.`;

const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  init: () => import("./commands/init.ts"),
  run: () => import("./commands/run.ts"),
  serve: () => import("./commands/serve.ts"),
  mcp: () => import("./commands/mcp.ts"),
  hook: () => import("./commands/hook.ts"),
  mock: () => import("./commands/hook.ts"),
  check: () => import("./commands/check.ts"),
  validate: () => import("./commands/validate.ts"),
  schema: () => import("./commands/schema.ts"),
  "--mocks": () => import("./commands/compile.ts"),
  "--internal-worker": () => import("./commands/internal_worker.ts"),
  "--internal-mock-llm": () => import("./commands/internal_mock_llm.ts"),
};

/** Runs a command line and returns its exit status. No failure leaves as a stack trace. */
export async function main(words: string[]): Promise<number> {
  try {
    return await dispatch(words);
  } catch (error) {
    if (error instanceof InputError) return warn(error.message), 2;
    // Agents run the tool after any status but 2.
    if (["hook", "mock"].includes(words[0])) {
      return warn(`understudy: the call is blocked: ${getErrorMessage(error)}`), 2;
    }
    return warn(`understudy: ${getErrorMessage(error)}`), 3;
  }
}

async function dispatch([first, ...rest]: string[]): Promise<number> {
  if (first === undefined) throw new InputError(HELP);
  if (first === "help" && rest.length > 0) return dispatch([rest[0], "--help"]);
  const text = ["--help", "-h", "help"].includes(first)
    ? HELP
    : ["--version", "-V"].includes(first) && `understudy ${config.version}`;
  if (text) return print(text), 0;
  const name = first.replace(/^--mocks=.*/s, "--mocks");
  if (!Object.hasOwn(COMMANDS, name)) {
    const valid = Object.keys(COMMANDS).filter((each) => !each.includes("internal"));
    throwUsageError(`unknown command ${quote(name)}: ${formatSuggestion(name, valid)}`);
  }
  const { command } = await COMMANDS[name]();
  const args = new Arguments(command, name === "--mocks" && rest[0] !== "--help" ? [first, ...rest] : rest);
  return args.help ? (print(command.help), 0) : await command.run(args);
}
