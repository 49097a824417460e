// The commands that the agent's tools run, as their shells log them.
import type { ShellProfile } from "../agents/agent.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { createRecorderEntry } from "./hook_recorder.ts";
import { createLogCommand, type ShimPaths } from "./scripts.ts";

/** Exported to the shims, with the id of the tool's outermost shell. */
const SHELL_ID_VARIABLE = "UNDERSTUDY_SHELL_ID";

/** The first command of bash's DEBUG trap, where `$?` is the previous command's. The last argument preserves `$_`. */
export const DEBUG_COMMAND =
  '{ case ${_understudy_shell_id-} in ?*) _understudy_debug "$?" "$_" ;; esac; } 2>/dev/null';

/** What failed inside a tool's shell, whatever its exit status is. */
export interface ShellFailures {
  /** The status of each stage, for each pipeline in which one is not 0. Only bash logs them. */
  pipelines: number[][];
  /** The simple commands that exited with a status other than 0. Only bash logs them. */
  commands: { command: string; status: number }[];
  /** The commands that a nested bash did not find. */
  nestedMissingCommands: string[];
}

/** What the outermost shells of the agent's tools logged. */
export interface CommandLog {
  /** The script of each shell. */
  shells: string[];
  /** The commands that a shell did not find, by its index in `shells`. */
  missingCommands?: Map<number, string[]>;
  /** The other failures of each shell in `shells`. */
  failures?: ShellFailures[];
  /** The commands that a hook's bash did not find. */
  missingHookCommands?: string[];
}

/**
 * The part of the prelude that only the outermost shell of a tool runs. The handlers for a missing command print what the
 * shell would print without them. A process id alone would repeat, since each start of the agent has its own namespace.
 */
export function createCommandLogScript(paths: ShimPaths): string {
  const logShell = createLogCommand(
    paths,
    "shell",
    '"$_understudy_shell_id ${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}"',
  );
  const logMissing = createLogCommand(paths, "missing", '"$_understudy_shell_id $1"');
  // `bash -c ./script.sh` replaces itself with the script's shell, which has the same process id and is not the outermost.
  const ownState = "${_understudy_shell_id-}${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}";
  return String.raw`if [ -n "${`\${${SHELL_ID_VARIABLE}-}`}" ] && [ -z "${ownState}" ]; then
    ${createNestedLogScript(paths)}
  else
    _understudy_shell_id=${"${_understudy_shell_id:-$$.${RANDOM-}}"}
    export ${SHELL_ID_VARIABLE}=$_understudy_shell_id
    ${logShell}
    ${createBashHandler(logMissing)}
    ${createStatusLogScript(paths)}
    [ -z "${"${ZSH_VERSION-}"}" ] || command_not_found_handler() {
      { set +x; } 2>/dev/null
      ${logMissing}
      printf '%s: command not found: %s\n' ${'"${${functrace[1]/#$ZSH_ARGZERO:/zsh:}%:0}" "${(V)1}"'} >&2
      return 127
    }
  fi`;
}

/**
 * Logs the statuses that a list or a pipeline hides.
 *
 * - The ERR trap is disabled in `eval … &&`, so the DEBUG trap logs each change of `$?` to a failure. A status persists
 *   through the traps of the next pipeline's stages.
 * - Only a CHLD trap sees `PIPESTATUS` after the last pipeline of an `eval`. A subshell resets that trap, and in POSIX mode
 *   it would interrupt `wait`.
 */
function createStatusLogScript(paths: ShimPaths): string {
  const trap = shellQuote('{ _understudy_log_pipeline "${PIPESTATUS[*]}" "$_"; } 2>/dev/null');
  const logFailure = createLogCommand(paths, "failure", '"$_understudy_shell_id $1 ${_understudy_previous-}"');
  const logPipeline = createLogCommand(paths, "pipeline", '"$_understudy_shell_id $1"');
  return String.raw`_understudy_debug() {
      case $1 in 0 | ${'"${_understudy_status-}"'}) ;; *) ${logFailure} ;; esac
      _understudy_status=$1 _understudy_previous=$BASH_COMMAND
      case ${"${_understudy_depth-$BASH_SUBSHELL}"} in "$BASH_SUBSHELL") ;; *) _understudy_watch ;; esac
    }
    case ${"${BASH_EXECUTION_STRING-}"} in *[!\|\>]\|[!\|]*)
      _understudy_log_pipeline() { case $1 in *[!0-9]*) case $1 in *[1-9]*) ${logPipeline} ;; esac ;; esac; }
      _understudy_watch() { _understudy_depth=$BASH_SUBSHELL; [ -o posix ] || trap ${trap} CHLD; }
      _understudy_watch ;;
    esac
    case ${"${BASH_EXECUTION_STRING-}"} in *[\|\;]* | *$'\n'*) set -T; trap ${shellQuote(DEBUG_COMMAND)} DEBUG ;; esac`;
}

/** The part of the prelude that a tool's nested shell runs. A script that discards the error expects it. */
export function createNestedLogScript(paths: ShimPaths): string {
  const log = createLogCommand(paths, "nested_missing", `"\${${SHELL_ID_VARIABLE}-} $1"`);
  return createBashHandler(`[ /dev/stderr -ef /dev/null ] || ${log}`);
}

/** The part of the prelude that a hook's shell runs. A hook that discards the error expects the command to be optional. */
export function createHookLogScript(paths: ShimPaths, { recordsHooks }: ShellProfile): string {
  return `${recordsHooks ? createRecorderEntry(paths) : ""}
    ${createBashHandler(`[ /dev/stderr -ef /dev/null ] || ${createLogCommand(paths, "hook_missing", '"$1"')}`)}`;
}

/** bash's handler for a missing command, which runs `log`. */
function createBashHandler(log: string): string {
  return String.raw`command_not_found_handle() {
      { set +x; } 2>/dev/null
      ${log}
      case $1 in *[[:cntrl:]]*) set -- "$(printf %q "$1")" ;; esac
      printf '%s: line %s: %s: command not found\n' ${'"${BASH_SOURCE[1]:-$0}" "${BASH_LINENO[0]}"'} "$1" >&2
      return 127
    }`;
}

/** A command by which a shim logs that it found no real program for `name`, a parameter expansion. */
export function createUnresolvedLogCommand(paths: ShimPaths, name: string): string {
  return createLogCommand(paths, "unresolved", `"$${SHELL_ID_VARIABLE} ${name}"`);
}

/** `listValues` returns the values of the log's records of one kind, in order. */
export function parseCommandLog(listValues: (kind: string) => string[]): CommandLog {
  const listEntries = (kind: string): [shellId: string, text: string][] =>
    listValues(kind).map((value) => [value.slice(0, value.indexOf(" ")), value.slice(value.indexOf(" ") + 1)]);
  // A login shell sources the prelude twice.
  const scriptsById = new Map(listEntries("shell"));
  const shellIds = [...scriptsById.keys()];
  // As for a program without a mock, only a name in the shell's own script counts.
  const unresolved = listEntries("unresolved").filter(([shellId, name]) =>
    scriptsById.get(shellId)?.split(/[\s;&|()`'"]+/).includes(name)
  );
  const missing = Map.groupBy([...listEntries("missing"), ...unresolved], ([shellId]) => shellIds.indexOf(shellId));
  const [pipelines, commands, nestedMissing] = ["pipeline", "failure", "nested_missing"].map((kind) =>
    Map.groupBy(listEntries(kind), ([shellId]) => shellId)
  );
  return {
    shells: [...scriptsById.values()],
    failures: shellIds.map((shellId) => ({
      pipelines: (pipelines.get(shellId) ?? []).map(([, statuses]) => statuses.split(/\D/).map(Number)),
      commands: (commands.get(shellId) ?? []).map(([, text]) => ({
        command: text.slice(text.indexOf(" ") + 1),
        status: parseInt(text),
      })),
      nestedMissingCommands: (nestedMissing.get(shellId) ?? []).map(([, name]) => name),
    })),
    missingHookCommands: listValues("hook_missing"),
    missingCommands: new Map(missing.entries().map(([index, entries]) => [index, entries.map(([, name]) => name)])),
  };
}
