import { createQuestionArguments } from "../../agents/question_tool.ts";
import type { ModelCall, ToolRequest, ToolSignature } from "../../agents/tool_profile.ts";
import type { PortableCall } from "../../core/portable_call.ts";
import { getProperties, type ToolDefinition } from "../../core/tool_call.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import { truncate } from "../../util/text.ts";
import { type ReplyCall, ToolNotOffered } from "../conversation/reply.ts";
import {
  acceptsType,
  bindShellTool,
  bindTool,
  completeArguments,
  getArgumentSchema,
  type ToolBinding,
} from "./bind_tool.ts";
import { findSkill, resolveSubagent } from "./listings.ts";
import { findMcpTool } from "./mcp_tool.ts";
import { createEditPatch, createWritePatch } from "./patches.ts";
import type { ClientContext } from "./client_context.ts";

type EncodedCall = Omit<ReplyCall, "id">;

/** Encodes a portable call for the tools in `request`, with `extra` arguments. Throws a `PlaybookMiss`. */
export function toNative(
  portable: PortableCall,
  extra: JsonObject,
  request: ToolRequest,
  context: ClientContext,
): EncodedCall {
  const { profile = {}, readFile, resolvePath, home } = context;
  const expanded = expandHome(portable, home);
  const call = readFile && profile.adaptCall?.(request, expanded, readFile) || expanded;
  const unlisted = profile.listUnlistedTools?.(request) ?? [];
  const tools = [...request.tools, ...unlisted.filter(({ name }) => !request.tools.some((tool) => tool.name === name))];

  function throwNotOffered(kind: string): never {
    const offered = truncate(request.tools.map(({ name }) => name).join(", "), 300) || "no tools";
    const expected = kind === "shell" ? "a shell tool, such as bash" : "a tool of its kind";
    throw new ToolNotOffered(`${kind} needs ${expected}, and the request offers ${offered}`);
  }

  function encodeFields(
    kind: string,
    { tool, argumentNames }: ToolBinding,
    fields: JsonObject,
    defaults?: JsonObject,
  ): EncodedCall {
    const needsAbsolutePath = !profile.acceptsRelativePaths &&
      /absolute/i.test(String(getArgumentSchema(tool, argumentNames.path).description));
    const entries = Object.entries(fields).filter(([, value]) => value !== undefined)
      .map((
        [field, value],
      ) => [argumentNames[field], field === "path" && needsAbsolutePath ? resolvePath(value as string) : value]);
    return createCall(tool, completeArguments(tool, kind, Object.fromEntries(entries), { ...defaults, ...extra }));
  }

  function tryEncode(kind: ToolSignature["kind"], fields: JsonObject): EncodedCall | undefined {
    const binding = bindTool(kind, tools, profile);
    return binding && encodeFields(kind, binding, fields);
  }

  function encodeShell(kind: string, command: string): EncodedCall {
    const binding = bindShellTool(tools) ?? throwNotOffered(kind);
    const name = binding.argumentNames.command;
    const list = name === "commands" ? [command] : ["bash", "-c", command];
    return encodeFields(
      "shell",
      binding,
      { command: acceptsType(binding.tool, name, "array") ? list : command },
      profile.shellDefaults,
    );
  }

  function encodeRead(kind: string, path: string): EncodedCall {
    return tryEncode("read", { path }) ?? encodeShell(kind, `cat -- ${shellQuote(path)}`);
  }

  function encodePatch(kind: string, patch: string): EncodedCall {
    const tool = tools.find(({ name }) => name === "apply_patch") ?? throwNotOffered(kind);
    const [name] = Object.keys(getProperties(tool.parameters));
    return name ? createCall(tool, { [name]: patch }) : { name: tool.name, arguments: patch, freeform: true };
  }

  const custom = profile.encodeCall?.(request, call);
  if (custom) return serializeCall(custom);
  const { shell, read, write, edit, skill, mcp, subagent, question } = call;
  if (question) {
    const tool = profile.questionTools?.find(({ name }) => tools.some((offered) => offered.name === name)) ??
      throwNotOffered("question");
    return createCall(tool, { ...createQuestionArguments(tool, question), ...extra });
  }
  if (mcp !== undefined) return createCall(findMcpTool(mcp, { ...request, tools }, context), extra);
  if (shell !== undefined) return encodeShell("shell", shell);
  if (read !== undefined) return encodeRead("read", read);
  if (write) return tryEncode("write", write) ?? encodePatch("write", createWritePatch(write.path, write.content));
  if (edit) {
    return tryEncode("edit", edit) ??
      encodePatch("edit", createEditPatch(edit.path, edit.old, edit.new, readFile?.(edit.path)));
  }
  if (skill !== undefined) {
    const { name, path } = findSkill(skill, request, profile);
    return tryEncode("skill", { name }) ?? encodeRead("skill", path ?? throwNotOffered("skill"));
  }
  const binding = bindTool("subagent", tools, profile) ?? throwNotOffered("subagent");
  const fields = { prompt: subagent!.prompt, name: resolveSubagent(subagent!.name, binding, request, profile) };
  return encodeFields("subagent", binding, fields, { run_in_background: false, name: "scripted" });
}

/** `call`, with its arguments as JSON text. */
export function serializeCall(call: ModelCall): EncodedCall {
  return createCall(call, call.arguments);
}

/** Replaces a leading `~` in the path of a file call, since only some tools expand it. */
export function expandHome({ read, write, edit, ...rest }: PortableCall, home = "~"): PortableCall {
  const expand = (path: string): string => /^~(\/|$)/.test(path) ? home + path.slice(1) : path;
  return {
    ...rest,
    read: read && expand(read),
    write: write && { ...write, path: expand(write.path) },
    edit: edit && { ...edit, path: expand(edit.path) },
  };
}

function createCall({ name, namespace }: ToolDefinition, args: JsonObject): EncodedCall {
  return { name, namespace, arguments: toJson(args) };
}
