// Our hook as a shell command, for agents that cannot call a URL.
import type { JsonObject } from "../../json/json_object.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import type { LaunchContext } from "../agent.ts";
import { createBlockedOutcome, type ReportedOutcome } from "../report.ts";
import { HOOK_TIMEOUT_SECONDS } from "./codec.ts";

/** What the command prints if the server does not respond. Agents relay only text, so this is also its marker. */
const NO_RESPONSE_MARKER = "understudy: the hook did not answer";

/** The name of the script under HOME that our command runs. */
export const OWN_HOOK_FILE = "understudy-hook.sh";

/** The command, and the file under HOME that it runs. */
export function createHookCommand(
  { home, hookUrl }: LaunchContext,
): { command: string; files: Record<string, string> } {
  return {
    command: blockOnFailure(`bash ${shellQuote(`${home}/${OWN_HOOK_FILE}`)}`),
    files: { [OWN_HOOK_FILE]: createPostScript(hookUrl).join("\n") },
  };
}

/** The same command, with no file. */
export function createInlineHookCommand(hookUrl: string): string {
  return blockOnFailure(`bash -c ${shellQuote(createPostScript(hookUrl).join("; "))}`);
}

/**
 * Uses bash, which can open a socket and starts ten times faster than Deno. `read` consumes a byte at a time and
 * succeeds only if more input may follow, so `cat` starts only for a long text.
 */
function createPostScript(hookUrl: string): string[] {
  const { hostname, port, host, pathname } = new URL(hookUrl);
  const head = String.raw`POST ${pathname} HTTP/1.0\r\nHost: ${host}\r\nContent-Length: %d\r\n\r\n`;
  return [
    "LC_ALL=C more=",
    'if IFS= read -rd "" -n 4096 event; then event=$event$(cat); fi',
    `exec 3<>/dev/tcp/${hostname.replace(/^\[|\]$/g, "")}/${port || 80} || exit`,
    `printf "${head}%s" "\${#event}" "$event" >&3`,
    'read -r _ status _ <&3 && [ "$status" = 200 ] || exit',
    'while read -r line <&3 && [ "${#line}" != 1 ]; do :; done',
    'IFS= read -rd "" -n 4096 verdict <&3 && more=1',
    'printf %s "$verdict"',
    '[ -z "$more" ] || cat <&3',
  ];
}

/** Makes any failure of `command` exit 2 with a message, which blocks the call. */
function blockOnFailure(command: string): string {
  return `${command} || { echo '${NO_RESPONSE_MARKER}' >&2; exit 2; }`;
}

/** The settings of a hook that runs `command`, for agents that support `onFailure`. */
export function createBlockingHook(command: string): JsonObject {
  return { type: "command", command, timeout: HOOK_TIMEOUT_SECONDS, onFailure: "block" };
}

/** Whether `text` shows that our own command failed. */
export function hasOwnHookFailure(text: string): boolean {
  return text.includes(NO_RESPONSE_MARKER);
}

/** The outcome of a call that a hook blocked with `reason`. It is unknown if our own command failed. */
export function resolveHookBlock(reason: string): ReportedOutcome | undefined {
  return hasOwnHookFailure(reason) ? undefined : createBlockedOutcome("hook", reason);
}
