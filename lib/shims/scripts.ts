// The shell scripts that a run gives its agent. Each starts no program, since any may be mocked.
import { HOOK_VARIABLE, type ShellProfile } from "../agents/agent.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { type AppliedAction, getDenyMessage } from "../mocks/engine/declarations.ts";
import type { StubAction } from "../mocks/engine/stub.ts";
import { createSleepCommand } from "../mocks/formats/stub_command.ts";

/** Where the scripts find one another, and our server. */
export interface ShimPaths {
  /** Comes first on PATH, and contains a shim for each mocked program. */
  bin: string;
  /** The same for the agent itself, and so for its hooks. It has only the shims that must be found there. */
  hookBin: string;
  stubs: string;
  /** The script by which a shim reads its stdin before a stub. */
  stdinReader: string;
  /** The file in which the shells of tools and hooks register their processes. */
  registry: string;
  /** The file that scripts append records to. */
  log: string;
  /** What scripts use inside the agent's own sandbox, for `log` and for both requests and `registry`. Nothing writes to `idle`. */
  fifos: { log: string; requests: string; idle: string };
  /** The script by which a shim writes to `fifos.requests`. A shim that reaches the server does not parse it. */
  fifoClient: string;
  /** The directory of the responses to `fifos.requests`. */
  responses: string;
}

/** Set in each shell of an agent's tools, to the process id of the first. */
export const SHELL_VARIABLE = "UNDERSTUDY_SHELL";

/** A command that appends a record to the log. `value` is a shell word. */
export function createLogCommand({ log, fifos }: ShimPaths, kind: string, value: string): string {
  return createAppendCommand(`printf '${kind} %s\\0' ${value}`, log, fifos.log);
}

/** A command that appends the output of `command` to `file`, or writes it to `fifo` where `file` is read-only. */
function createAppendCommand(command: string, file: string, fifo: string): string {
  const [quotedFile, quotedFifo] = [file, fifo].map(shellQuote);
  return `if [ -w ${quotedFile} ]; then ${command} >> ${quotedFile}; else ${command} >> ${quotedFifo}; fi`;
}

/** The script that replaces a stubbed command. Its argument is the receipt that proves that it ran. */
export function createCallStubScript(paths: ShimPaths, { output, exitCode, delayMs }: StubAction): string {
  const receipt = createLogCommand(paths, "receipt", '"$1"');
  return `${receipt}\n${createSleepCommand(delayMs)}printf '%s\\n' ${shellQuote(output)}\nexit ${exitCode}\n`;
}

/** The script that a shim sources for a stub or a deny. */
export function createProgramStubScript(action: AppliedAction): string {
  const createPrint = (text?: string, redirect = ""): string =>
    text ? `printf '%s\\n' ${shellQuote(text)}${redirect}\n` : "";
  return action.kind === "stub"
    ? `${createSleepCommand(action.delayMs)}${createPrint(action.output)}${
      createPrint(action.stderr, " >&2")
    }exit ${action.exitCode}\n`
    : `${createPrint(getDenyMessage(action.message), " >&2")}exit 1\n`;
}

/** A command that records the shell's process as one of `origin`. It does nothing where there is no `/proc`. */
export function createRegistrationScript({ registry, fifos }: ShimPaths, origin: "tool" | "hook"): string {
  const append = createAppendCommand(`printf '${origin} %s\\n' "$_understudy_stat"`, registry, fifos.requests);
  return `{ read -r _understudy_stat </proc/self/stat && ${append} || :; } 2>/dev/null`;
}

/**
 * A command that registers a shell if it is a hook's, or a tool's `sh -c`, which may read no prelude. `options` is a shell
 * word for the shell's options.
 */
export function createShellRegistrationScript(
  paths: ShimPaths,
  shell: ShellProfile,
  options: string,
): string {
  const { toolVariable, wrapperFile } = shell;
  if (!toolVariable) return ":";
  // The shell that replaces our wrapper is the agent's own, and registers itself.
  const wrapperTest = wrapperFile ? ` || [ "${options}" = "$HOME"/${shellQuote(wrapperFile)} ]` : "";
  return `if [ -n "\${${SHELL_VARIABLE}-}" ]${wrapperTest}; then :
elif [ -n "\${${toolVariable}-}" ]; then if ${createInlineScriptTest(options)}; then ${
    createRegistrationScript(paths, "tool")
  }; fi
elif ${createHookTest(shell, options)}; then ${createRegistrationScript(paths, "hook")}; fi`;
}

/** A shell condition that holds in a hook's shell. `options` is a shell word for the shell's options. */
export function createHookTest({ hookVariable = HOOK_VARIABLE, hookCondition }: ShellProfile, options: string): string {
  const hasVariable = `[ -n "\${${hookVariable}-}" ]`;
  return hookCondition
    ? `{ ${hasVariable} || { ${createInlineScriptTest(options)} && ${hookCondition} && export ${hookVariable}=1; }; }`
    : hasVariable;
}

function createInlineScriptTest(options: string): string {
  return `case ${options} in -*c*) ;; *) false ;; esac`;
}
