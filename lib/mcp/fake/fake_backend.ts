import type { TimerGroup } from "../../http/timer_group.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { mapStrings } from "../../json/map_strings.ts";
import { toJson } from "../../json/to_json.ts";
import { matchesRedacted, REDACTED } from "../../util/redacted.ts";
import { createReplacer } from "../../util/create_replacer.ts";
import { quote, truncate } from "../../util/text.ts";
import { type StubAction, toStubAction } from "../../mocks/engine/stub.ts";
import {
  type Backend,
  createStubResult,
  getTool,
  LIST_KINDS,
  type ListChangeListener,
  type McpPromptResult,
  type McpReadResult,
  McpRequestError,
  type ServerCatalog,
  throwUnknownName,
  toCanonicalJson,
} from "../backend.ts";
import { UriTemplate } from "../sdk_server.ts";
import { createCatalog, isTemplate, listChanges, listStubMaps, normalizePrompt, normalizeResource } from "./catalog.ts";
import type { FakeAnswer, FakePrompt, FakeStub, ListChanges, McpFake } from "./fake.ts";

/** A stub, with its action. */
type PreparedStub = Exclude<FakeStub, string> & { action: StubAction };

/** Creates a backend for a fake that `resolveFake` returned. */
export function createFakeBackend(
  fake: McpFake,
  timers: TimerGroup,
  listeners = new Set<ListChangeListener>(),
): Backend {
  const appliedChanges: ListChanges = {};
  let catalog = createCatalog(fake);
  const changingPrompts = new Set(listChanges(fake).filter(({ kind }) => kind === "prompts").map(({ key }) => key));
  const tools = new Map(
    Object.entries(fake.tools ?? {}).map(([name, tool]) => {
      const calls = new Map(tool.calls?.map((call) => [toCanonicalJson(call.arguments), createStubSequence(call)]));
      const redactedCalls = tool.calls?.filter((call) => JSON.stringify(call.arguments).includes(REDACTED)) ?? [];
      return [name, { calls, redactedCalls, defaultSequence: createStubSequence(tool) }];
    }),
  );

  function applyChanges(changes: ListChanges): void {
    const kinds = LIST_KINDS.filter((kind) => changes[kind]);
    for (const kind of kinds) Object.assign(appliedChanges[kind] ??= {}, changes[kind]);
    catalog = createCatalog(fake, appliedChanges);
    for (const kind of kinds) listeners.forEach((listener) => listener(kind));
  }

  function getPrompt(name: string): FakePrompt {
    const names = Object.keys(fake.prompts ?? {})
      .filter((key) => !changingPrompts.has(key) || catalog.prompts!.some(({ name }) => name === key));
    if (!names.includes(name)) throwUnknownName("prompt", name, names);
    const change = appliedChanges.prompts?.[name];
    return {
      ...normalizePrompt(fake.prompts![name]),
      ...typeof change === "object" && { arguments: change.arguments },
    };
  }

  return {
    get catalog(): ServerCatalog {
      return catalog;
    },
    listeners: listStubMaps(fake).some(({ stub }) => stub.progress ?? stub.list_changed) ? listeners : undefined,
    async call(name, args, context) {
      const { calls, redactedCalls, defaultSequence } = tools.get(name)!;
      // A redacted value in a recording matches any value.
      const redactedArguments = redactedCalls.find((call) =>
        matchesRedacted(toCanonicalJson(call.arguments), toCanonicalJson(args))
      )?.arguments;
      const next = calls.size > 0 &&
          (calls.get(toCanonicalJson(args)) ?? (redactedArguments && calls.get(toCanonicalJson(redactedArguments)))) ||
        defaultSequence;
      const { action, progress, list_changed, _meta } = next?.() ??
        throwNoResult("result", args, fake.tools![name].calls);
      const listed = getTool(catalog, name);
      progress?.forEach((each) => context?.onProgress?.(each));
      if (list_changed) applyChanges(list_changed);
      const result = await createStubResult(action, listed, timers, context?.signal);
      return _meta ? { ...result, _meta } : result;
    },
    read: (uri) => Promise.resolve().then(() => readResource(fake, uri)),
    prompt: (name, args) => Promise.resolve().then(() => renderPrompt(getPrompt(name), name, args)),
  };
}

/** Creates a function that returns each stub in order and repeats the last. Undefined if there is no stub. */
function createStubSequence({ result, stub }: FakeAnswer): (() => PreparedStub) | undefined {
  if (result === undefined && stub === undefined) return undefined;
  const stubs = [stub ?? (typeof result === "string" ? result : { json: result })].flat()
    .map((spec) => ({ ...typeof spec === "object" && spec, action: toStubAction(spec) }));
  return () => stubs.length > 1 ? stubs.shift()! : stubs[0];
}

/** Throws for `args` that have no result, naming the nearest entry of `calls`. */
function throwNoResult(label: string, args: JsonObject, calls: readonly { arguments: JsonObject }[] = []): never {
  const differences = calls.map(({ arguments: other }) =>
    Object.keys({ ...args, ...other }).filter((key) =>
      toCanonicalJson({ value: args[key] }) !== toCanonicalJson({ value: other[key] })
    )
  );
  const best = differences.reduce((best, each, i) => each.length < differences[best].length ? i : best, 0);
  const advice = calls.length === 0
    ? ""
    : `: the nearest is calls[${best}], which differs in ${differences[best].join(", ")}: ${
      truncate(toJson(calls[best].arguments), 200)
    }`;
  throw new McpRequestError(`the fake has no ${label} for ${truncate(toJson(args), 200)}${advice}`, "unanswered");
}

function fillTemplate<T>(data: T, values: JsonObject): T {
  return mapStrings(data, createReplacer(Object.entries(values).map(([name, value]) => [`{${name}}`, String(value)])));
}

function readResource({ resources = {} }: McpFake, uri: string): McpReadResult {
  const uris = Object.keys(resources);
  const matchUri = (key: string): JsonObject | null => key === uri ? {} : new UriTemplate(key).match(uri);
  const key = uris.includes(uri)
    ? uri
    : uris.filter(isTemplate).find(matchUri) ?? throwUnknownName("resource", uri, uris);
  const { text, blob, contents, mime_type: mimeType, result_meta: _meta } = normalizeResource(resources[key]);
  if (contents) return { contents: fillTemplate(contents, matchUri(key)!), _meta };
  if (blob !== undefined) return { contents: [{ uri, mimeType, blob }], _meta };
  if (text !== undefined) return { contents: [{ uri, mimeType, text: fillTemplate(text, matchUri(key)!) }], _meta };
  throw new McpRequestError(`the fake has no content for the resource ${quote(uri)}: give it text`, "unanswered");
}

function renderPrompt(prompt: FakePrompt, name: string, args: Record<string, string>): McpPromptResult {
  const { arguments: declared = [], messages, calls } = prompt;
  const missing = declared.find(({ name, required }) => required && args[name] === undefined);
  if (missing) {
    throw new McpRequestError(`the prompt ${quote(name)} needs the argument ${quote(missing.name)}`, "rejected");
  }
  const call = calls?.find((call) => toCanonicalJson(call.arguments) === toCanonicalJson(args));
  const found = call?.messages ??
    fillTemplate(messages, Object.fromEntries(declared.map(({ name }) => [name, args[name] ?? ""]))) ??
    throwNoResult(`messages of the prompt ${quote(name)}`, args, calls);
  return {
    messages: typeof found === "string" ? [{ role: "user", content: { type: "text", text: found } }] : found,
    description: call?.description,
    _meta: call?._meta,
  };
}
