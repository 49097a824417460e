import { InputError } from "../../core/input_error.ts";
import { getToolKinds, listOperations, OPERATION_FIELDS } from "../../core/operations.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { quote } from "../../util/text.ts";
import { createInterceptions, type MockCall } from "../engine/declarations.ts";
import { createInterceptor } from "../engine/interceptor.ts";
import { MatchTarget } from "../engine/matcher.ts";
import type { MockSet } from "./mock_set.ts";
import { checkRewriteFields, findIntendedName } from "../engine/name_matching.ts";
import { findMediaType, getContentBlocks, getContentText, type StubAction } from "../engine/stub.ts";

/** A tool: a function whose first argument is the call's input. */
export type ToolFunction = (...args: never[]) => unknown;

/** Tools wrapped by a `MockSet`, and the calls made to them. */
export interface WrappedTools<T extends object> {
  /** The same functions, now always async. A stub resolves to its JSON, its text, or `{ content }` if that is more than text. */
  tools: {
    [K in keyof T as T[K] extends ToolFunction ? K : never]: T[K] extends (...args: infer Args) => infer Result
      ? (...args: Args) => Promise<Awaited<Result> | string>
      : never;
  };
  /** Every call so far, in order. */
  calls: MockCall[];
}

/**
 * What a wrapped tool rejects with when its call is denied, or is stubbed with `error` or an exit code other than 0.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockedToolError, MockSet, wrapTools } from "@understudy/understudy";
 *
 * const { tools } = wrapTools(new MockSet([{ match: { tool: "wipe" }, deny: "no" }]), { wipe: () => "gone" });
 * await assert.rejects(tools.wipe(), MockedToolError);
 * ```
 */
export class MockedToolError extends Error {
  /** The class's name. */
  override name = "MockedToolError";
  /** The stub's exit code, or `undefined` for a deny. */
  readonly exitCode?: number;

  /** The message is the deny's, or the stub's output. */
  constructor(message: string, exitCode?: number) {
    super(message);
    this.exitCode = exitCode;
  }
}

/**
 * Applies the mocks in `set` to an agent's tool functions, without a hook. Each key of `tools`, or each method of an
 * instance, is a tool.
 * @throws {InputError} If a value is not a function, or a mock's `tool` is a likely misspelling.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockSet, wrapTools } from "@understudy/understudy";
 *
 * const set = new MockSet([{ name: "ci", match: { tool: "status" }, stub: ["queued", "passed"] }]);
 * const { tools, calls } = wrapTools(set, { status: (input: { id: number }) => `real ${input.id}` });
 * assert.equal(await tools.status({ id: 7 }), "queued");
 * assert.equal(await tools.status({ id: 7 }), "passed");
 * assert.equal(set.recordsFor("ci", calls).length, 2);
 * ```
 */
export function wrapTools<T extends object>(set: MockSet, tools: T): WrappedTools<T> {
  const functions = collectFunctions(tools);
  assertNoMisspelledTools(set, [...functions.keys()]);
  const intercept = createInterceptor(createInterceptions(set.decls));
  const calls: MockCall[] = [];
  const wrapped = Array.from(functions, ([tool, original]) => [tool, async (...args: unknown[]) => {
    assertKnownFields(set, tool, args[0]);
    const { record, action, rewritten, rewriteError } = intercept(new MatchTarget({ tool, input: args[0] }));
    // A copy, since the real tool may change its input.
    calls.push({ ...record, input: JSON.parse(toJson(args[0])) });
    if (action?.kind === "deny") throw new MockedToolError(action.message);
    if (action?.kind === "stub") {
      if (action.delayMs) await new Promise((resolve) => setTimeout(resolve, action.delayMs));
      if (action.exitCode !== 0) throw new MockedToolError(action.output, action.exitCode);
      return getStubValue(action);
    }
    if (action) {
      const issue = rewritten
        ? rewriteError ?? checkRewriteFields(action.input, args[0] as JsonObject ?? {})
        : "its input is not a map";
      if (issue) {
        throw new InputError({ code: "invalid_rewrite", message: `Cannot rewrite a call to ${quote(tool)}: ${issue}` });
      }
      args[0] = { ...rewritten, ...structuredClone(action.input) };
    }
    return await Reflect.apply(original, tools, args);
  }]);
  return { tools: Object.fromEntries(wrapped), calls };
}

/** Returns a copy of the stub's value, because the caller may mutate it. */
function getStubValue(stub: StubAction): unknown {
  if (findMediaType(stub)) return { content: structuredClone(stub.content) };
  return stub.json !== undefined ? structuredClone(stub.json) : getContentText(getContentBlocks(stub));
}

/** A plain object's values, which must all be functions, or an instance's methods. */
function collectFunctions(tools: object): Map<string, ToolFunction> {
  const prototypeChain = [tools];
  // The last prototype is Object's, of this realm or another.
  for (
    let prototype = Object.getPrototypeOf(tools);
    prototype && Object.getPrototypeOf(prototype);
    prototype = Object.getPrototypeOf(prototype)
  ) {
    prototypeChain.push(prototype);
  }
  const functions = new Map<string, ToolFunction>();
  for (const object of prototypeChain.reverse()) {
    for (const name of Object.getOwnPropertyNames(object)) {
      // An instance's getters are left unread.
      const value = prototypeChain.length > 1
        ? Object.getOwnPropertyDescriptor(object, name)!.value
        : Reflect.get(object, name);
      if (typeof value === "function" && name !== "constructor") functions.set(name, value);
      else if (prototypeChain.length === 1 && Object.prototype.propertyIsEnumerable.call(object, name)) {
        throw new InputError({
          code: "invalid_tool",
          message: `Cannot wrap the tool ${quote(name)}: it is not a function`,
        });
      }
    }
  }
  return functions;
}

/** Rejects only likely misspellings of `tools`, because a set may be shared with other groups of tools. */
function assertNoMisspelledTools({ decls, names }: MockSet, tools: string[]): void {
  for (const [i, { match: { tool } }] of decls.entries()) {
    if (tool == null || tools.some((each) => new MatchTarget({ tool: each, input: null }).isTool(tool))) continue;
    const suggestion = findIntendedName(tool, tools);
    if (suggestion) {
      throw new InputError({
        code: "unknown_name",
        message: `mock ${quote(names[i])}: there is no tool ${quote(tool)}: did you mean ${quote(suggestion)}?`,
      });
    }
  }
}

/** Rejects a call whose `input` has no field that a declaration's `path` or `name` could test. */
function assertKnownFields({ decls, names }: MockSet, tool: string, input: unknown): void {
  const [kind] = getToolKinds(tool);
  if (!kind || !tool.toLowerCase().includes(kind) || listOperations({ tool, input }).length > 0) return;
  for (const [i, { match }] of decls.entries()) {
    const field = match.path != null ? "path" : match.name != null && "name";
    if (
      field &&
      new MatchTarget({ tool, input }).isTool(match.tool ?? (OPERATION_FIELDS[kind].includes(field) ? tool : ""))
    ) {
      throw new InputError({
        code: "unknown_name",
        message: `mock ${quote(names[i])}: cannot tell which field of ${tool} is its ${field}: use input`,
      });
    }
  }
}
