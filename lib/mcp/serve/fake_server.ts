import { TimerGroup } from "../../http/timer_group.ts";
import type { HttpHandler } from "../../platform/http_types.ts";
import type { Backend, ListChangeListener } from "../backend.ts";
import { createValidatingBackend, type ValidationOptions } from "../validating_backend.ts";
import type { McpFake } from "../fake/fake.ts";
import { createFakeBackend } from "../fake/fake_backend.ts";
import { createMcpHttpHandler, type HttpOptions } from "./http_handler.ts";

/** A stand-alone fake server, for use outside a run. */
export class FakeServer {
  backend!: Backend;
  readonly #timers = new TimerGroup();
  readonly #listeners = new Set<ListChangeListener>();

  constructor(private fake: McpFake, readonly checks: Pick<ValidationOptions, "onCall" | "onRequestError">) {
    this.load();
  }

  /** Resets every stub sequence, and replaces the fake if `fake` is given. */
  load(fake = this.fake): void {
    this.backend = createValidatingBackend(createFakeBackend(this.fake = fake, this.#timers, this.#listeners), {
      ...this.checks,
      timers: this.#timers,
    });
    for (const kind of this.backend.catalog.changingLists ?? []) this.#listeners.forEach((listener) => listener(kind));
  }

  createHttpHandler(options: HttpOptions): HttpHandler {
    const { fetch, close } = createMcpHttpHandler(() => this.backend, options);
    return { fetch, close: () => (this.#timers.close(), close()) };
  }
}
