import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { getErrorMessage } from "../../util/text.ts";
import { checkPrintable } from "../../mocks/formats/stub_command.ts";
import {
  type Backend,
  type McpToolResult,
  type RequestContext,
  type ServerCatalog,
  toCanonicalJson,
} from "../backend.ts";
import { encodeBigIntegers } from "../big_integers.ts";
import type { FakeAnswer, FakeMessages, FakePrompt, FakeResource, FakeStub, McpFake, Progress } from "../fake/fake.ts";
import { ListRecorder } from "./list_recorder.ts";

/** A backend that records its results as a fake. */
export interface Recording extends Backend {
  /** The number of results that are recorded. */
  readonly resultCount: number;
  /** The lists and results so far, encoded with `encodeBigIntegers`. */
  fake(): McpFake;
}

type StubMap = Exclude<FakeStub, string>;

/** The values that the SDK adds to a replayed result in the 2026 protocol. */
const CACHE_DEFAULTS: JsonObject = { ttlMs: 0, cacheScope: "private" };

/** A replayed call that was cancelled waits this much longer than the recorded one did, and then fails. */
const CANCELLATION_MARGIN_MS = 10_000;

/**
 * Proxies `real`. `onChange` is called for each result before the client receives it, and for each change of a list.
 * `onOmission` receives a description of whatever a fake cannot hold.
 */
export function createRecordingBackend(
  real: Backend,
  onChange: () => void,
  onOmission: (description: string) => void,
): Recording {
  const lists = new ListRecorder(real.catalog, onOmission);
  const calls = new Map<string, Map<string, [JsonObject, StubMap[]]>>();
  const resources = new Map<string, FakeResource>();
  const prompts = new Map<string, Map<string, NonNullable<FakePrompt["calls"]>[number]>>();
  let [resultCount, pendingCallCount] = [0, 0];
  let lastStub: StubMap | undefined;

  // A change during a call is recorded with its result. A server may also announce one just after the result.
  real.listeners?.add((kind) => {
    if (pendingCallCount !== 1 && (pendingCallCount > 1 || !lastStub)) {
      const replayTime = pendingCallCount > 1
        ? "with the first of several concurrent calls to finish"
        : "from the start";
      onOmission(`the cause of a change of the ${kind}, which is replayed ${replayTime}`);
    }
    if (pendingCallCount === 0) lists.recordChanges(real.catalog, lastStub);
    onChange();
  });

  function recordCall(name: string, args: JsonObject, stub: StubMap): void {
    const [toolCalls, key] = [calls.get(name) ?? new Map(), toCanonicalJson(args)];
    lists.recordChanges(real.catalog, lastStub = encodeBigIntegers(stub));
    calls.set(name, toolCalls.set(key, [encodeBigIntegers(args), [...toolCalls.get(key)?.[1] ?? [], lastStub]]));
    resultCount++;
  }

  function reportOtherKeys(subject: string, others: JsonObject): void {
    for (const key in others) {
      if (!Object.hasOwn(CACHE_DEFAULTS, key) || CACHE_DEFAULTS[key] !== others[key]) {
        onOmission(`${key} in the result of ${subject}`);
      }
    }
  }

  /** Records the result of a resource or prompt, which has one result and no progress in a fake. */
  async function recordSingleResult<Result, Entry>(
    subject: string,
    context: RequestContext | undefined,
    send: (context: RequestContext) => Promise<Result>,
    toEntry: (result: Result) => Entry,
    entries: Map<string, Entry>,
    key: string,
  ): Promise<Result> {
    try {
      const result = await send(observeProgress(context, () => onOmission(`the progress of ${subject}`)));
      const entry = toEntry(result);
      if (entries.has(key) && toJson(entries.get(key)) !== toJson(entry)) {
        onOmission(`the earlier results of ${subject}`);
      }
      entries.set(key, entry);
      resultCount++;
      return result;
    } catch (error) {
      onOmission(`the failure of ${subject}: ${getErrorMessage(error)}`);
      throw error;
    } finally {
      onChange();
    }
  }

  return {
    get catalog(): ServerCatalog {
      return real.catalog;
    },
    get resultCount(): number {
      return resultCount;
    },
    listeners: real.listeners,
    async call(name, args, context) {
      const startTime = Date.now();
      const isListed = real.catalog.tools?.some((tool) => tool.name === name);
      let progress: Progress[] | undefined;
      pendingCallCount++;
      try {
        const result = await real.call(name, args, observeProgress(context, (each) => (progress ??= []).push(each)));
        const { content: _content, structuredContent: _json, isError, _meta, ...others } = result;
        reportOtherKeys(`the tool ${name}`, others);
        const isRemoved = !isListed && lists.hasTool(name);
        if (isRemoved || !isListed && isError) onOmission(`the result of the tool ${name} while it was not listed`);
        else recordCall(name, args, { ...toStub(result), _meta, progress });
        return result;
      } catch (error) {
        const { code } = error as { code?: unknown };
        if (context?.signal?.aborted) {
          const delay_ms = Date.now() - startTime + CANCELLATION_MARGIN_MS;
          recordCall(name, args, { error: "The client cancelled this call during the recording.", delay_ms, progress });
        } else if (isListed && typeof code === "number") {
          // Only a protocol error has a numeric code. A fake rejects an unlisted tool by itself.
          onOmission(`the error code ${code} of the tool ${name}, whose message is replayed as a result with isError`);
          recordCall(name, args, { error: getErrorMessage(error), progress });
        }
        throw error;
      } finally {
        if (--pendingCallCount === 0) lists.recordChanges(real.catalog, lastStub);
        onChange();
      }
    },
    read: (uri, context) =>
      recordSingleResult(
        `the resource ${uri}`,
        context,
        (context) => real.read(uri, context),
        ({ contents, _meta, ...others }) => {
          reportOtherKeys(`the resource ${uri}`, others);
          const [only, second] = contents as Record<string, string>[];
          const listedType = lists.listings.resources?.[uri]?.mime_type;
          const isPlain = only?.uri === uri && !second && !only._meta &&
            only.mimeType === (listedType ?? only.mimeType);
          return {
            ...isPlain ? { mime_type: only.mimeType, text: only.text, blob: only.blob } : { contents },
            result_meta: _meta,
          };
        },
        resources,
        uri,
      ),
    prompt(name, args, context) {
      if (!prompts.has(name)) prompts.set(name, new Map());
      return recordSingleResult(
        `the prompt ${name}`,
        context,
        (context) => real.prompt(name, args, context),
        ({ messages, description, _meta, ...others }) => {
          reportOtherKeys(`the prompt ${name}`, others);
          return { arguments: args, messages: messages as FakeMessages, description, _meta };
        },
        prompts.get(name)!,
        toCanonicalJson(args),
      );
    },
    fake() {
      const toolAnswers = Array.from(calls, ([name, toolCalls]): [string, object] => [name, {
        calls: Array.from(toolCalls.values(), ([args, stubs]) => ({ arguments: args, ...toAnswer(stubs) })),
      }]);
      const promptAnswers = [...prompts].filter(([, { size }]) => size > 0)
        .map(([name, promptCalls]): [string, object] => [name, { calls: [...promptCalls.values()] }]);
      return JSON.parse(JSON.stringify({
        instructions: real.catalog.instructions,
        icons: real.catalog.icons,
        tools: addAnswers(lists.listings.tools, toolAnswers),
        resources: addAnswers(lists.listings.resources, resources),
        prompts: addAnswers(lists.listings.prompts, promptAnswers),
      }));
    },
  };
}

/** `context`, with each progress notification also passed to `observer`. */
function observeProgress(context: RequestContext = {}, observer: (progress: Progress) => void): RequestContext {
  const { onProgress } = context;
  return { ...context, onProgress: onProgress && ((progress) => (observer(progress), onProgress(progress))) };
}

/** Merges `answers` into `listings`. An item that has only an answer is `unlisted`. */
function addAnswers(
  listings: Record<string, object> | undefined,
  answers: Iterable<[string, object]>,
): JsonObject | undefined {
  const items = new Map(Object.entries(listings ?? {}));
  for (const [key, answer] of answers) items.set(key, { ...items.get(key) ?? { unlisted: true }, ...answer });
  return listings && Object.fromEntries(items);
}

/** Converts a result to the shortest stub that reproduces it. */
function toStub({ content = [], structuredContent: json, isError }: McpToolResult): StubMap {
  const [first, ...others] = content;
  const isPlain = first?.type === "text" && Object.keys(first).length === 2 && first.text !== "";
  const text = isPlain && !checkPrintable(first.text as string) ? first.text as string : undefined;
  const rest = text === undefined ? content : others.length > 0 ? others : undefined;
  if (isError) return { error: text ?? "", json, content: rest };
  if (json === undefined) return { output: text, content: rest };
  return { output: text === toJson(json) && !rest ? undefined : text, json, content: rest };
}

/** Drops trailing duplicates, because the last stub of a sequence repeats. */
function toAnswer(maps: readonly StubMap[]): FakeAnswer {
  const all = maps.map(({ output, ...others }) =>
    output && Object.values(others).every((value) => value === undefined) ? output : { output, ...others }
  );
  const last = JSON.stringify(all.at(-1));
  const stubs = all.slice(0, all.findLastIndex((stub) => JSON.stringify(stub) !== last) + 2);
  return stubs.length > 1 ? { stub: stubs } : typeof stubs[0] === "string" ? { result: stubs[0] } : { stub: stubs[0] };
}
