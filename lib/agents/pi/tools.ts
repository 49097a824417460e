import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { getProperties } from "../../core/tool_call.ts";
import { listBulletedServers, type ToolProfile } from "../tool_profile.ts";

const XML_ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** pi's tools. */
export const tools: ToolProfile = {
  fields: {
    bash: "command timeout",
    codemode: "code",
    edit: "path edits",
    find: "pattern path limit",
    grep: "pattern path glob ignoreCase literal context limit",
    ls: "path limit",
    read: "path offset limit",
    write: "path content",
  },
  signatures: TOOL_SIGNATURES.pi,
  acceptsRelativePaths: true,
  // Its schema nests each replacement in the array `edits`.
  encodeCall: ({ tools }, { edit }) =>
    edit && tools.some(({ name, parameters }) => name === "edit" && "edits" in getProperties(parameters))
      ? { name: "edit", arguments: { path: edit.path, edits: [{ oldText: edit.old, newText: edit.new }] } }
      : undefined,
  decodeCall({ name, arguments: { path, edits } }) {
    if (name !== "edit" || !Array.isArray(edits) || edits.length !== 1) return undefined;
    const { oldText, newText } = Object(edits[0]);
    if (typeof path !== "string" || typeof oldText !== "string" || typeof newText !== "string") return undefined;
    return path && oldText ? { edit: { path, old: oldText, new: newText } } : undefined;
  },
  listHiddenServers: listBulletedServers,
  // By default a workspace's server is only named in the prompt, and its tools are behind codemode.
  describeIndirectMcpServer({ messages }, server) {
    const namespace = new RegExp(String.raw`\bmcp__${server.replace(/\W/g, "_")}\b`);
    return messages.some(({ role, text }) => role === "system" && namespace.test(text))
      ? `pi offers the MCP server ${server} only through codemode or tool_search: ` +
        'give it "exposure": "direct" in .pi/mcp.json, replace it under mcp, or use a tool step'
      : undefined;
  },
  // It has no tool for skills: the model reads the file at `location`.
  listSkills: (text) =>
    /^Use (the read tool|bash) to load a skill's file/m.test(text)
      ? Array.from(
        text.matchAll(/<name>([^<]*)<\/name>\s*<description>[^<]*<\/description>\s*<location>([^<]*)</g),
        ([, name, path]) => ({ name, path: path.replace(/&(\w+);/g, (_, entity) => XML_ENTITIES[entity]) }),
      )
      : [],
};
