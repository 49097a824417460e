// A stub reads its stdin, so that a pipe's writer gets no SIGPIPE. It leaves input that is meant for another reader.
import { readFileStart, tryStat } from "../platform/files.ts";
import { tryReadDirectory, tryReadLink } from "../platform/paths.ts";
import type { ProcessInfo } from "../platform/proc.ts";
import { type AgentProcess, type Ancestry, isShellProcess, type Origin } from "./ancestry.ts";
import { findScript, SHELL } from "./interpreters.ts";

/**
 * How a stub reads a pipe. `wait` reads until EOF. `brief` stops when the pipe is idle, since a parent may never close it.
 * `ready` reads only if input is there already, and `leave` does not read.
 */
export type StdinMode = "wait" | "brief" | "ready" | "leave";

const MAX_CAPTURED_BYTES = 1024 * 1024;
const MAX_DRAINED_BYTES = 8 * 1024 * 1024;
const WAIT_TIMEOUT_SECONDS = 10;
const IDLE_TIMEOUT_SECONDS = 0.25;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Shell code that reads the shell's own stdin. */
const STDIN_READER = /\b(read|readarray|mapfile)\b|\$\(\s*(cat\s*-?|<\s*\/dev\/stdin)\s*\)/;

/**
 * What a shim sources before a stub. It reads stdin in the mode `$_mode`, and reports the text if it reached EOF. A file is reopened,
 * which keeps the offset of other readers. macOS's bash 3 has no `read -N` and no fractional timeout.
 */
export const READ_STDIN_SCRIPT = `read_stdin() {
  local LC_ALL=C chunk text= size=0 status=0 timeout=${WAIT_TIMEOUT_SECONDS} option=-N
  if ((BASH_VERSINFO < 4)); then option=-n timeout=1
  elif [[ $_mode != wait ]]; then timeout=${IDLE_TIMEOUT_SECONDS}; fi
  [[ $_stdin != file ]] || timeout=
  if [[ $_mode == ready ]] && ! read -t 0; then status=1; fi
  SECONDS=0
  while ((status != 1 && size < ${MAX_DRAINED_BYTES} && SECONDS < ${WAIT_TIMEOUT_SECONDS})); do
    chunk=
    IFS= read -r -d '' \${timeout:+-t $timeout} $option 65536 chunk; status=$?
    # With a timeout, bash reads a byte at a time. The shell waits for a pipeline's writer anyway.
    [[ $status$_mode != 0wait ]] || timeout=
    ((status > 1 && \${#chunk} == 0)) && return
    (((size += \${#chunk}) > ${MAX_CAPTURED_BYTES})) || text+=$chunk
  done
  ((status != 1 || size > ${MAX_CAPTURED_BYTES})) || post stdin "$_use" "$text"
}
case $_stdin:$_mode in
  file:*) read_stdin </dev/stdin ;;
  *:leave) ;;
  *) read_stdin ;;
esac 2>/dev/null
`;

/** Chooses the mode for the first process of `ancestry`, whose stdin is a pipe or a socket. */
export function chooseStdinMode({ processes, isOrphan }: Ancestry, agent: AgentProcess, origin: Origin): StdinMode {
  const readStdinLink = (directory: string): string | undefined => tryReadLink(`${directory}/fd/0`);
  const pipe = processes[0] && readStdinLink(processes[0].directory);
  if (!pipe || pipe === readStdinLink(`${agent.procDirectory}/${agent.pid}`)) return "leave";
  const creatorIndex = processes.findIndex(({ directory }) => readStdinLink(directory) !== pipe);
  const sharingShells = processes.slice(1, creatorIndex < 0 ? undefined : creatorIndex).filter(isShellProcess);
  if (sharingShells.some(mayReadStdin)) return "leave";
  if (creatorIndex >= 0 && isShellProcess(processes[creatorIndex])) return "wait";
  // A hook's stdin is its event.
  if (origin === "hook" && sharingShells.length > 0) return "leave";
  return creatorIndex < 0 && !isOrphan && origin === "tool" ? "ready" : "brief";
}

/** Whether the code of `shell` comes from its stdin or reads it, as a `while read` loop does. */
function mayReadStdin({ directory, args: [, ...args] }: ProcessInfo): boolean {
  if (!findScript(SHELL, args)) return !args.some((arg) => /^-\w*c/.test(arg)) || STDIN_READER.test(args.join(" "));
  // A shell keeps its script open at a descriptor above 9.
  const files = tryReadDirectory(`${directory}/fd`).filter(({ name }) => Number(name) > 9)
    .map(({ name }) => `${directory}/fd/${name}`).filter((path) => tryStat(path)?.isFile);
  return files.length === 0 || files.some((path) => STDIN_READER.test(readFileStart(path, MAX_SCRIPT_BYTES)));
}
