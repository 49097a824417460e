import type { ShellProfile } from "../agents/agent.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { createCommandLogScript, createHookLogScript, createNestedLogScript, DEBUG_COMMAND } from "./command_log.ts";
import {
  createHookTest,
  createRegistrationScript,
  createShellRegistrationScript,
  SHELL_VARIABLE,
  type ShimPaths,
} from "./scripts.ts";
import { REPLACE_BIN_SCRIPT } from "./system_bin.ts";

/**
 * The script that each shell sources. In one of the agent's tools, it puts the shims first on PATH. The outermost also
 * registers itself, logs its command, and if it is bash keeps the shims first, whatever the command does to PATH.
 */
export function createPreludeScript(
  paths: ShimPaths,
  programs: readonly string[],
  shell: ShellProfile,
  hasSystemBin = false,
): string {
  const prependToPath = (directory: string): string =>
    `{ case \${PATH-} in ${shellQuote(directory)}:*) ;; *) PATH=${
      shellQuote(directory)
    }:\${PATH-} ;; esac; } 2>/dev/null`;
  const prependShims = prependToPath(paths.bin);
  const debugCommand = `${DEBUG_COMMAND}; ${prependShims}`;
  const withShims = (script: string): string => programs.length > 0 ? script : ":";
  return `if [ -n "${shell.toolVariable ? `\${${shell.toolVariable}-}` : "always"}" ]; then
  ${withShims(`${prependShims}; unset -f ${programs.join(" ")} 2>/dev/null || :`)}
  if [ "\${${SHELL_VARIABLE}:-$$}" = $$ ]; then
    export ${SHELL_VARIABLE}=$$
    ${withShims(createRegistrationScript(paths, "tool"))}
    ${createCommandLogScript(paths)}
    ${withShims(`[ -z "\${BASH_VERSION-}" ] || { set -T; trap ${shellQuote(debugCommand)} DEBUG; }`)}
  else
    ${createNestedLogScript(paths)}
  fi
else
  ${hasSystemBin ? REPLACE_BIN_SCRIPT : ""}
  ${withShims(`${createShellRegistrationScript(paths, shell, "-$-")}; ${prependToPath(paths.hookBin)}`)}
  if ${createHookTest(shell, "-$-")}; then ${createHookLogScript(paths, shell)}
  fi
fi
`;
}
