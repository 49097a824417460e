import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import {
  listBulletedServers,
  offersTools,
  parseBulletList,
  type ToolProfile,
  type ToolRequest,
} from "../tool_profile.ts";
import { commandWait } from "./command_wait.ts";
import { QUESTION_TOOL } from "./question.ts";

const SUBAGENT_NAMESPACE = "multi_agent_v1";

/** Codex's tools. It has none for reading files or loading skills, and edits with `apply_patch`. */
export const tools: ToolProfile = {
  fields: { Bash: "command", apply_patch: "command", spawn_agent: "message agent_type", view_image: "path" },
  modelFields: {
    exec_command:
      "cmd justification login max_output_tokens prefix_rule sandbox_permissions shell tty workdir yield_time_ms",
  },
  signatures: TOOL_SIGNATURES.codex,
  questionTools: [QUESTION_TOOL],
  toHookCall(tool, input) {
    if (tool === "exec_command") return { tool: "Bash", input: { command: input.cmd } };
    return { tool, input: tool === "apply_patch" ? { command: input.input } : input };
  },
  unhookedTools: {
    write_stdin: ({ chars }) => typeof chars === "string" ? chars.split(/[\r\n]/).filter(Boolean) : [],
    // A command that this JavaScript starts triggers the hook. Text that it writes to a shell's stdin does not.
    exec: ({ input }) => String(input).includes("write_stdin") ? listStringLines(String(input)) : [],
  },

  getUnlistedToolText: getCodeModeText,
  listUnlistedTools: (request) => [
    ...getCodeModeText(request).some((text) => text.includes("exec_command"))
      ? [{ name: "exec_command", parameters: { properties: { cmd: {} } } }]
      : [],
    ...hidesToolsBehindSearch(request)
      ? [{
        name: "spawn_agent",
        namespace: SUBAGENT_NAMESPACE,
        parameters: { properties: { message: {}, agent_type: {} } },
      }, { name: QUESTION_TOOL.name }]
      : [],
  ],
  findUnlistedMcpTool: (request, server, tool) =>
    hidesToolsBehindSearch(request)
      ? { name: tool.replace(/\W/g, "_"), namespace: `mcp__${server.replace(/\W/g, "_")}` }
      : undefined,
  listHiddenServers: listBulletedServers,
  listSkills: (text) =>
    parseBulletList(text, "### Available skills").map(({ name, description }) => ({
      name,
      // A path may start with an alias such as r0, which a table in the prompt defines.
      path: /\(file: (.*)\)$/.exec(description)?.[1]
        .replace(/^r\d+/, (alias) => new RegExp(`^- \`${alias}\` = \`(.*)\`$`, "m").exec(text)?.[1] ?? alias),
    })),
  backgroundArguments: ["yield_time_ms", "tty"],
  commandWait,
  subagentWait: {
    tool: "spawn_agent",
    createCall(results) {
      const targets = results.flatMap((result) => /"agent_id":"([^"]+)"/.exec(result)?.[1] ?? []);
      if (targets.length > 0) {
        return { name: "wait_agent", namespace: SUBAGENT_NAMESPACE, arguments: { targets, timeout_ms: 600_000 } };
      }
    },
  },
};

/** In code mode it lists one JavaScript tool, whose description names the others. It accepts direct calls to those. */
function getCodeModeText({ tools }: ToolRequest): string[] {
  return tools.flatMap(({ name, description }) =>
    name === "exec" && typeof description === "string" ? description : []
  );
}

function hidesToolsBehindSearch(request: ToolRequest): boolean {
  return offersTools(request, "tool_search", "exec_command");
}

/** Each line of each string literal in the JavaScript `source`. */
function listStringLines(source: string): string[] {
  return Array.from(source.matchAll(/(["'`])((?:\\.|(?!\1)[^\\])*)\1/gs), ([, , text]) => text)
    .flatMap((text) => text.split(/\\[rn]|\n/)).map((line) => line.replace(/\\(.)/g, "$1")).filter(Boolean);
}
