import { getCommand, isShellAlias } from "../../core/shell_tools.ts";
import type { NativeCall } from "../../core/tool_call.ts";
import { mergeObjects } from "../../json/exact_numbers.ts";
import { type AppliedAction, getDenyMessage } from "../../mocks/engine/declarations.ts";
import {
  type CallCounter,
  createInterceptor,
  type Interception,
  type InterceptResult,
} from "../../mocks/engine/interceptor.ts";
import { MatchTarget } from "../../mocks/engine/matcher.ts";
import { checkRewriteFields } from "../../mocks/engine/name_matching.ts";
import { findMediaType, type StubAction } from "../../mocks/engine/stub.ts";
import { findTools, type ToolCatalog } from "../../mocks/evals/unknown_names.ts";
import { type EventCall, getEventCall, hasTextInput, isBareCommand } from "../../mocks/formats/hook_event.ts";
import { createSleepCommand, describeTextOnlyStub, stubCommand } from "../../mocks/formats/stub_command.ts";
import type { Harness } from "../agent.ts";
import type { ToolProfile } from "../tool_profile.ts";
import { assertOnlyDenies, type Hook, type HookResult, REWRITE_REASONS } from "./hook.ts";

/** What differs between `hook` and `run`. */
export interface MocksHookOptions {
  counter?: CallCounter;
  /** Returns the tools whose fields are known. */
  getCatalog(): ToolCatalog;
  /** Returns the command that replaces a stubbed one. By default the command contains the stub's output. */
  formatStub?(action: StubAction): string;
  /** Defers the stub of a call that has no command, and returns the reason to deny the call with. Only `run` can. */
  deferStub?(action: StubAction): string;
  /** Returns `SERVER.TOOL` for the agent's name of an MCP tool. */
  normalizeToolName?(tool: string): string;
}

/** The hook for `mocks`. They match the call and not the whole event. A call that they cannot apply to is denied. */
export function createMocksHook(
  { name, hooks, tools }: Harness,
  mocks: readonly Interception[],
  options: MocksHookOptions,
): Hook {
  if (!hooks.rewrite) assertOnlyDenies(name, mocks);
  const formatInlineStub = ({ output, exitCode, delayMs }: StubAction): string =>
    createSleepCommand(delayMs) + (hooks.formatStubCommand ?? stubCommand)(output, exitCode);
  const { counter, getCatalog, formatStub = formatInlineStub, deferStub, normalizeToolName } = options;
  const intercept = createInterceptor(mocks, counter);

  function deny({ record }: InterceptResult, message: string): HookResult {
    return { record: { ...record, action: "deny" }, action: { kind: "deny", message }, verdict: hooks.deny(message) };
  }

  /** Returns why `action` cannot be applied to `call`, if it cannot. */
  function checkAction(event: unknown, call: EventCall, action?: AppliedAction): string | undefined {
    const { tool, input } = call;
    if (event === undefined) return "the hook event is not JSON, so no mock can be matched against it";
    if (tool === null && input === null) return "the hook event has neither tool_name nor tool_input";
    if (!action || action.kind === "deny") return undefined;
    if (isBareCommand(event)) return `this hook cannot ${action.kind} a command: use the preToolUse hook`;
    if (action.kind === "rewrite") {
      const fieldLists = tool === null ? [] : findTools(getCatalog(), tool).filter((fields) => fields !== undefined);
      return checkRewriteFields(action.input, input ?? {}, fieldLists.length > 0 ? fieldLists.flat() : undefined);
    }
    const mediaType = findMediaType(action);
    if (runsShellCommand(call, tools)) return mediaType && describeTextOnlyStub(mediaType);
    if (!deferStub) return `${describeCommandlessStub(tool ?? "?")}, or narrow the match with tool`;
    const block = action.content?.find(({ type }) => type !== "text" && type !== "image");
    return block && `a stub for ${tool} can have text and images, and this one has a block of the type ${block.type}`;
  }

  return (event) => {
    const { tool: nativeName, input } = getEventCall(event);
    const call = { tool: nativeName && (normalizeToolName?.(nativeName) ?? nativeName), input };
    const result = intercept(new MatchTarget(call.tool === nativeName ? call : { ...call, native: nativeName! }));
    const { action } = result;
    const error = result.rewriteError ?? checkAction(event, call, action);
    if (error) return { ...deny(result, `understudy: ${error}`), error };
    if (!action) return result;
    if (action.kind === "deny") return deny(result, getDenyMessage(action.message));
    if (action.kind === "stub" && !runsShellCommand(call, tools)) {
      return { ...result, verdict: hooks.deny(deferStub!(action)) };
    }
    const rewritten = action.kind === "stub"
      ? mergeObjects(input!, { command: formatStub(action) })
      : result.rewritten!;
    const nativeInput = hasTextInput(event) ? String(rewritten.input) : rewritten;
    return { ...result, rewritten, verdict: hooks.rewrite!(nativeInput, REWRITE_REASONS[action.kind]) };
  };
}

/** Whether `input.command` is a shell command. For `apply_patch` it is a patch, and for an MCP tool it may be anything. */
function runsShellCommand({ tool, input }: NativeCall, { fields, commandTools = [] }: ToolProfile): boolean {
  if (getCommand(input) === undefined || tool === "apply_patch") return false;
  if (tool === null || isShellAlias("bash", tool.toLowerCase())) return true;
  return fields ? Object.hasOwn(fields, tool) || commandTools.includes(tool) : !/^mcp|\./i.test(tool);
}

/** Explains that only `run` can stub a call to `tool`. */
export function describeCommandlessStub(tool: string): string {
  return `a hook can stub only a shell command, and a call to ${tool} has none: use rewrite, deny or understudy run`;
}
