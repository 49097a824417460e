// The script that replaces a program, and the requests that it sends.
import type { ShellProfile } from "../agents/agent.ts";
import { shellQuote } from "../util/shell_quote.ts";
import type { ShimMarks } from "./ancestry.ts";
import { createUnresolvedLogCommand } from "./command_log.ts";
import { createLogCommand, createShellRegistrationScript, SHELL_VARIABLE, type ShimPaths } from "./scripts.ts";

/** The parameters of one shim. */
export interface ShimOptions {
  /** Identifies the shim in its requests. */
  index: number;
  name: string;
  bash: string;
  url: string;
  shell: ShellProfile;
  /** The command line that starts the executable that it replaces. The default is a lookup of `name` on PATH. */
  realCommand?: string[];
  /** If present, it sends a request only if its own name or an argument is one of these file names, an argument is a symlink,
   * or its stdin is a file. */
  triggers?: readonly string[];
  /** It replaces a shell, and so registers the process of a tool or a hook. */
  isShell?: boolean;
}

/** A shim's request for a decision. */
export interface UseRequest {
  type: "use";
  shimIndex: number;
  /** In the shim's own PID namespace. */
  pid: number;
  /** The text of its `/proc/self/stat`, if the agent has its own sandbox and there is a `/proc`. */
  stat: string;
  marks: ShimMarks;
  stdinType: "pipe" | "file" | "none";
  /** The path by which the shim was started. */
  invokedPath: string;
  cwd: string;
  args: string[];
}

/** A stub's report of its stdin. `use` is the number in the response to the `UseRequest`. */
export interface StdinRequest {
  type: "stdin";
  use: number;
  text: string;
}

/** Parses the NUL-terminated fields of a request's `body`. */
export function parseShimRequest(body: string): UseRequest | StdinRequest {
  const [type, ...fields] = body.split("\0").slice(0, -1);
  if (type === "stdin") return { type, use: Number(fields[0]), text: fields[1] };
  const [shimIndex, pid, stat, flags, stdinType, invokedPath, cwd, ...args] = fields;
  const origin = /[st]/.test(flags) ? "tool" : flags.includes("h") ? "hook" : undefined;
  return {
    ...{ type: "use", shimIndex: Number(shimIndex), pid: Number(pid), stat, invokedPath, cwd, args },
    marks: { origin, isInToolShell: flags.includes("s") },
    stdinType: stdinType as UseRequest["stdinType"],
  };
}

/**
 * The script that replaces a program. It queries the run's server, which responds with "real", or with a stub's name, the
 * use's number and a `StdinMode`. It is bash because bash opens a socket and starts in 2 ms.
 */
export function createShimScript(paths: ShimPaths, options: ShimOptions): string {
  const { index, name, bash, url, shell, realCommand, triggers, isShell } = options;
  const { hostname, port, host, pathname } = new URL(url);
  const flags = Object.entries({ s: SHELL_VARIABLE, t: shell.toolVariable, h: shell.hookVariable })
    .map(([flag, variable]) => variable ? `\${${variable}:+${flag}}` : "").join("");
  const patterns = triggers?.map(shellQuote).flatMap((word) => [word, `*[/.]${word}`, `-*m${word}`, `${word}[@.]*`])
    .join(" | ");
  const query = patterns
    ? `for _word in "$0" "$@"; do
  case $_word in ${patterns}) ;; *) [[ -L $_word && $_word != "$0" || -f /dev/stdin ]] || continue ;; esac
  query_server "$@"; break
done`
    : 'query_server "$@"';
  return `#!${bash} -p
[ -n "\${BASH_VERSION-}" ] || exec ${shellQuote(bash)} -p "$0" "$@"
_name=${shellQuote(name)} _answer=real
post() {
  local LC_ALL=C size=0 word line status
  for word; do ((size += \${#word} + 1)); done
  _response=
  {
    printf 'POST ${pathname} HTTP/1.0\\r\\nHost: ${host}\\r\\nContent-Length: %d\\r\\n\\r\\n' "$size" >&9
    printf '%s\\0' "$@" >&9
    read -r -u 9 _ status _
    while read -r -u 9 line; do [ "$status" = 200 ] && _response=$line; done
    return
  } 2>/dev/null 9<>/dev/tcp/${hostname}/${port}
  ${shell.hasSandbox ? `. ${shellQuote(paths.fifoClient)}` : ""}
}
query_server() {
  _stdin=none _stat=
  ${shell.hasSandbox ? "read -r _stat 2>/dev/null </proc/self/stat" : ""}
  if [[ -p /dev/stdin || -S /dev/stdin ]]; then _stdin=pipe; elif [[ -f /dev/stdin ]]; then _stdin=file; fi
  post use ${index} $$ "$_stat" "${flags}" $_stdin "$0" "$PWD" "$@"
  set -- $_response
  _answer=$1 _use=$2 _mode=$3
}
${query}
case $_answer in
  real) ;;
  [0-9]*) [[ $_stdin == none ]] || . ${shellQuote(paths.stdinReader)}
    . ${shellQuote(paths.stubs)}/"$_answer" ;;
  *) ${
    createLogCommand(paths, "unanswered", '"$_name"')
  }; echo "understudy: the mock of $_name got no answer" >&2; exit 126 ;;
esac
${isShell ? createShellRegistrationScript(paths, shell, "$1") : ""}
${realCommand ? createExecScript(realCommand) : createLookupScript(paths)}
`;
}

/**
 * A script does not receive its `argv[0]`, so this restores what a lookup on PATH gives. A shell at `/bin` is usually
 * started by its path, and Python finds its virtual environment by its path.
 */
function createExecScript(command: readonly string[]): string {
  return `_argv0=$0
[[ :$PATH: != *":\${0%/*}:"* || $0 == /bin/*sh || \${0##*/} == py* ]] || _argv0=\${0##*/}
exec -a "$_argv0" ${command.map(shellQuote).join(" ")} "$@"`;
}

/** A wrapper, such as pyenv's, may start the shim again in the same process, so `UNDERSTUDY_USE` lists the paths tried. */
function createLookupScript(paths: ShimPaths): string {
  const { bin, hookBin } = paths;
  return `_rest=$PATH: _real= _last= _tried=
[[ $UNDERSTUDY_USE != "$$ $_name "* ]] || _tried=\${UNDERSTUDY_USE#* * * }
while [ -z "$_real" ] && [ -n "$_rest" ]; do
  _path=\${_rest%%:*} _rest=\${_rest#*:}
  [[ $_path == ${shellQuote(bin)} || $_path == ${shellQuote(hookBin)} ]] && continue
  _path=\${_path:-.}/$_name
  [[ -f $_path && -x $_path && ! $_path -ef $0 ]] || continue
  _last=$_path
  [[ $_tried == *":$_path:"* ]] || _real=$_path
done
# With other arguments, the last one is no wrapper but a program that starts itself, as in \`env env\`.
[[ $_real || $UNDERSTUDY_USE == "$$ $_name $# "* ]] || _real=$_last
[ -n "$_real" ] || { ${createUnresolvedLogCommand(paths, "$_name")}; echo "$_name: command not found" >&2; exit 127; }
export UNDERSTUDY_USE="$$ $_name $# $_tried:$_real:"
[[ $_name == py* ]] || exec -a "$_name" "$_real" "$@"
exec "$_real" "$@"`;
}
