import type { Harness } from "../agents/agent.ts";
import { findHarness, HARNESSES } from "../agents/registry.ts";
import { readBodyBytes } from "../http/body_reader.ts";
import { checkLocalRequest } from "../http/local_only.ts";
import { createInternalErrorResponse, createOkResponse } from "../http/responses.ts";
import { splitUrl } from "../http/split_url.ts";
import type { HttpHandler, HttpRequest, HttpResponse } from "../platform/http_types.ts";
import { toJson } from "../json/to_json.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { getErrorMessage, quote } from "../util/text.ts";
import type { Interception } from "../mocks/engine/interceptor.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { formatSpyLine } from "../mocks/formats/spy_log.ts";
import { tryStat } from "../platform/files.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import { getCombinedSignature } from "../platform/watch_file.ts";
import { collectDependencies } from "../case/referenced_paths.ts";
import { loadHookMocks } from "./hook_mocks.ts";
import { createLoggedHook } from "./logged_hook.ts";
import { appendToSpyFile, countCalls } from "./spy_file.ts";

const HOOK_PATH_PREFIX = "/_understudy/hook/";
/** A file modified more recently than this could change again without a change in its mtime. */
const MTIME_RESOLUTION_MS = 20;

/** The options of `serve` that apply to hooks. */
export interface HookOptions {
  mocks?: string;
  spyFile?: string;
  host?: string;
  /** Called when a request fails or a call is blocked because of an error. */
  onError(reason: string): void;
}

/** Formats each harness's hook settings for the server at `url`, under a heading with the file's path. */
export function formatHookSettings(url: string): string[] {
  return HARNESSES.flatMap(({ name, hooks }) => {
    const { path, text } = hooks.createSettings!(url + HOOK_PATH_PREFIX + name);
    return ["", `# ${name}: ${path}`, text];
  });
}

/** Adds a route for each harness to `server`. It responds as `understudy hook` does, using the current files. */
export function addHookRoutes(server: HttpHandler, options: HookOptions): HttpHandler {
  const getHook = createHookLoader(options);
  // Claude Code supports every action, so this throws only for errors that apply to all harnesses.
  getHook(findHarness("claude-code"));
  const { spyFile } = options;
  // Throws if an existing file is not a spy log.
  if (spyFile !== undefined && tryStat(spyFile)?.isFile) countCalls(spyFile);
  if (spyFile !== undefined) {
    wrapSystemError(`write the spy file ${spyFile}`, () => runtime.withAppendedFile(spyFile, false, () => {}));
  }

  /** If the mocks fail to load, logs the attempted call as denied and rethrows. */
  function getHookOrLogDenial(harness: Harness, text: string): ReturnType<typeof createLoggedHook> {
    try {
      return getHook(harness);
    } catch (error) {
      const line = formatSpyLine(harness.name, text, tryParseJson(text), { action: "deny", rule: null });
      if (spyFile !== undefined) appendToSpyFile(spyFile, false, () => line, String);
      throw error;
    }
  }

  async function handleRequest(request: HttpRequest, name: string): Promise<HttpResponse> {
    const originError = checkLocalRequest(request, options.host);
    if (originError) return createInternalErrorResponse(403, originError);
    const harness = HARNESSES.find((each) => each.name === name);
    if (!harness) {
      const reason = `unknown harness ${quote(name)}: ${formatSuggestion(name, HARNESSES.map((each) => each.name))}`;
      return options.onError(reason), createInternalErrorResponse(404, reason);
    }
    if (request.method === "GET") {
      const { text } = harness.hooks.createSettings!(
        new URL(HOOK_PATH_PREFIX + name, `http://${request.headers.get("host")}`).href,
      );
      return { status: 200, headers: [["content-type", "text/plain; charset=utf-8"]], body: `${text}\n` };
    }
    try {
      const bytes = await readBodyBytes(request);
      const text = new TextDecoder().decode(bytes);
      return createOkResponse(toJson(getHookOrLogDenial(harness, text)(text) ?? harness.hooks.allow ?? {}));
    } catch (error) {
      const reason = `the call is blocked: ${getErrorMessage(error)}`;
      return options.onError(reason), createOkResponse(toJson(harness.hooks.deny(`understudy: ${reason}`)));
    }
  }

  return {
    fetch(request, getDisconnectSignal) {
      const [path] = splitUrl(request.url);
      return `${path}/`.startsWith(HOOK_PATH_PREFIX)
        ? handleRequest(request, path.slice(HOOK_PATH_PREFIX.length))
        : server.fetch(request, getDisconnectSignal);
    },
    close: () => server.close(),
  };
}

/** Checks the files on every event instead of polling, so that an edit applies to the very next event. */
function createHookLoader({ mocks, spyFile }: HookOptions): (harness: Harness) => ReturnType<typeof createLoggedHook> {
  const hooks = new Map<Harness, ReturnType<typeof createLoggedHook>>();
  let interceptions: Interception[] = [];
  let files = mocks === undefined ? [] : [mocks];
  let loadedSignature = "";
  return (harness) => {
    if (getCombinedSignature(files) !== loadedSignature) {
      files = [...collectDependencies(mocks!)];
      const isSettled = files.every((file) =>
        Math.abs(Date.now() - Number(tryStat(file)?.mtime)) > MTIME_RESOLUTION_MS
      );
      const signature = isSettled ? getCombinedSignature(files) : "";
      [interceptions, loadedSignature] = [loadHookMocks(mocks!), signature];
      hooks.clear();
    }
    if (!hooks.has(harness)) hooks.set(harness, createLoggedHook(harness, interceptions, spyFile, "mocks"));
    return hooks.get(harness)!;
  };
}
