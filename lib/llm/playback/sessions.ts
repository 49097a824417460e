import { createInternalErrorResponse, createOkResponse } from "../../http/responses.ts";
import type { HttpRequest, HttpResponse } from "../../platform/http_types.ts";
import { InputError } from "../../core/input_error.ts";
import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import { resolvePlaybookPlaceholders } from "../playbook/load_playbook.ts";
import type { Playbook } from "../playbook/playbook.ts";
import type { ClientContext } from "../portable/client_context.ts";
import { createBaseUrlEnv, DUMMY_KEYS } from "../../core/client_env.ts";
import { readRequestBody } from "../service/read_request_body.ts";
import { type Service, type ServiceOptions, type SessionRoutes, SESSIONS_PATH } from "../service/service.ts";
import { Player, type PlayerOptions } from "./player.ts";

/** One test's own playback state and journal. */
interface Session {
  player: Player;
  /** The size of the session's playbook. */
  bytes: number;
}

/** The sessions of one server. */
export class Sessions implements SessionRoutes {
  readonly #sessions = new Map<string, Session>();
  /** The remaining byte budgets that all sessions share. */
  #availablePlaybookBytes: number = LIMITS.sessionPlaybookBytes;
  readonly #journalBudget = { availableBytes: LIMITS.sessionJournalBytes };

  constructor(readonly options: ServiceOptions) {}

  async open(request: HttpRequest): Promise<HttpResponse> {
    const { parsePlaybook } = await import("../playbook/parse_playbook.ts");
    const body = await readRequestBody(request);
    const { text, rejection, bytes: { length: bytes } } = body;
    body.release();
    if (rejection) return createInternalErrorResponse(...rejection);
    if (this.#sessions.size >= LIMITS.sessions || bytes > this.#availablePlaybookBytes) {
      const limits = `${LIMITS.sessions} sessions, with ${formatMebibytes(LIMITS.sessionPlaybookBytes)} of playbooks`;
      return createInternalErrorResponse(
        429,
        `there is no room for this session, in the limit of ${limits}: DELETE each when its test ends`,
      );
    }
    let player: Player;
    try {
      const { host, onExchange } = this.options;
      player = new Player(resolvePlaybookPlaceholders(parsePlaybook(text)), {
        host,
        onExchange,
        cacheSize: 0,
        journalBudget: this.#journalBudget,
      });
    } catch (error) {
      if (error instanceof InputError) return createInternalErrorResponse(400, error.message);
      throw error;
    }
    const id = crypto.randomUUID();
    this.#sessions.set(id, { player, bytes });
    this.#availablePlaybookBytes -= bytes;
    const url = `http://${request.headers.get("host") ?? new URL(request.url).host}${SESSIONS_PATH}/${id}`;
    return createOkResponse(JSON.stringify({ url, env: { ...createBaseUrlEnv(url), ...DUMMY_KEYS } }));
  }

  find(id: string): Service | undefined {
    return this.#sessions.get(id)?.player;
  }

  end(id: string): void {
    const { player, bytes } = this.#sessions.get(id)!;
    this.#sessions.delete(id);
    this.#availablePlaybookBytes += bytes;
    player.journal.clear();
    player.close();
  }

  close(): void {
    for (const id of this.#sessions.keys()) this.end(id);
  }
}

/** Creates a `Player` that also serves the session routes. */
export function withSessions(playbook: Playbook, options: PlayerOptions, workspace?: ClientContext): Player {
  const player = new Player(playbook, options, workspace);
  player.sessions = new Sessions(options);
  return player;
}
