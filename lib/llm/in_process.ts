import { listen } from "../platform/listen.ts";
import { type CodePlaybook, parseCodePlaybook } from "./playbook/code_playbook.ts";
import { loadScript } from "./playbook/load_playbook.ts";
import type { Playbook } from "./playbook/playbook.ts";
import { getBuiltInScript } from "./playbook/scripts.ts";
import type { Player } from "./playback/player.ts";
import { withSessions } from "./playback/sessions.ts";
import { createClientContext } from "./portable/client_context.ts";
import { createBaseUrlEnv, DUMMY_KEYS } from "../core/client_env.ts";
import type { JournalEntry } from "./service/journal.ts";
import { reportProblem } from "./service/service.ts";

/** Settings for a mock LLM in a test. */
export interface MockLlmOptions {
  /** The value of `{{understudy.workspace}}` in the playbook. The default is the current directory. */
  workspace?: string;
}

/** A mock LLM with no socket. */
export interface MockLlm {
  /** A replacement for the global `fetch`. The URL's host is ignored. */
  fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** The requests so far, oldest first. */
  readonly requests: JournalEntry[];
  /** The number of old requests that were evicted from the journal. */
  readonly dropped: number;
  /** Throws on a miss, a refused request or an unused reply, even if the client caught the error. */
  verify(): void;
  /** Clears the journal, and restarts the playbook. */
  reset(): void;
}

/** A mock LLM on a loopback port. */
export interface MockLlmServer extends MockLlm, AsyncDisposable {
  /** `http://127.0.0.1:PORT`. */
  readonly url: string;
  /** Base URLs and dummy keys, for the official SDKs in a child process. */
  readonly env: Record<string, string>;
  /** Stops the server and drops its connections. */
  close(): Promise<void>;
}

/**
 * Creates a mock LLM that an SDK calls through `fetch`, from a playbook or the name of a built-in script. It opens no
 * socket.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import OpenAI from "openai";
 * import { createMockLlm } from "@understudy/understudy/mock-llm";
 *
 * const llm = createMockLlm({ replies: [{ content: "Hello." }] });
 * const client = new OpenAI({ apiKey: "dummy", fetch: llm.fetch });
 * const response = await client.responses.create({ model: "gpt-5", input: "Hi" });
 * assert.equal(response.output_text, "Hello.");
 * assert.equal(llm.requests[0].body.input, "Hi");
 * ```
 */
export function createMockLlm(
  playbook: CodePlaybook | Playbook | string = "final",
  options: MockLlmOptions = {},
): MockLlm {
  return createMockLlmFacade(
    createPlayer(
      typeof playbook === "string" ? getBuiltInScript(playbook) : parseCodePlaybook(playbook, options.workspace),
      options,
    ),
  );
}

/**
 * Starts a mock LLM on a free loopback port, from a playbook, the name of a built-in script or `file:PATH`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import Anthropic from "@anthropic-ai/sdk";
 * import { startMockLlm } from "@understudy/understudy/mock-llm";
 *
 * await using llm = await startMockLlm({ replies: [{ content: "Hello." }] });
 * const client = new Anthropic({ apiKey: "dummy", baseURL: llm.url });
 * await client.messages.create({ model: "claude", max_tokens: 50, messages: [{ role: "user", content: "Hi" }] });
 * assert.equal(llm.requests[0].entry, "replies[0]");
 * ```
 */
export async function startMockLlm(
  playbook: CodePlaybook | Playbook | string = "final",
  options: MockLlmOptions = {},
): Promise<MockLlmServer> {
  const player = createPlayer(
    typeof playbook === "string"
      ? await loadScript(playbook, options.workspace)
      : parseCodePlaybook(playbook, options.workspace),
    options,
  );
  const { url, close } = await listen(player);
  return Object.assign(createMockLlmFacade(player), {
    url,
    env: { ...createBaseUrlEnv(url), ...DUMMY_KEYS },
    close,
    [Symbol.asyncDispose]: close,
  });
}

function createPlayer(playbook: Playbook, { workspace }: MockLlmOptions): Player {
  return withSessions(playbook, { onExchange: reportProblem }, createClientContext(workspace));
}

function createMockLlmFacade(player: Player): MockLlm {
  return {
    async fetch(input, init): Promise<Response> {
      const request = new Request(input, init);
      // On Node, `request.signal` stops following the caller's signal once `request` is garbage-collected.
      const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
      signal?.throwIfAborted();
      const result = await player.fetch(request, () => signal ?? request.signal);
      const response = new Response(result.body, result);
      if (signal?.aborted) await response.body?.cancel();
      signal?.throwIfAborted();
      // As with a socket, an abort during streaming makes the body fail.
      if (!signal || !response.body) return response;
      return new Response(response.body.pipeThrough(new TransformStream(), { signal }), response);
    },
    get requests(): JournalEntry[] {
      return player.journal.entries();
    },
    get dropped(): number {
      return player.journal.dropped;
    },
    verify(): void {
      const problems = player.problems();
      if (problems.length > 0) throw new Error(`The playbook was not played as written:\n${problems.join("\n")}`);
    },
    reset: () => player.reset(),
  };
}
