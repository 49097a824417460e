import { truncate } from "../util/text.ts";
import { runtime } from "../platform/runtime.ts";
import { toSingleLine } from "../reporters/terminal.ts";
import { writeStderr } from "./output.ts";

const TICK_MS = 200;

/** A status line on stderr that lists the running jobs. It writes nothing unless stderr is a terminal. */
export class Progress {
  readonly #running = new Set<{ label: string; startTime: number }>();
  readonly #isEnabled = runtime.output("stderr").isTerminal() && runtime.env("TERM") !== "dumb";
  readonly #timer = this.#isEnabled ? setInterval(() => this.#draw(), TICK_MS) : undefined;
  #doneCount = 0;

  constructor(readonly total: number) {}

  /** Shows `label` until `operation` settles, then clears the line. */
  async trackJob<T>(label: string, operation: () => Promise<T>): Promise<T> {
    const job = { label, startTime: Date.now() };
    this.#running.add(job);
    this.#draw();
    try {
      return await operation();
    } finally {
      this.#running.delete(job);
      this.#doneCount++;
      this.#write("");
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#write("");
  }

  #draw(): void {
    const jobs = Array.from(
      this.#running,
      ({ label, startTime }) => `${toSingleLine(label)} ${Math.floor((Date.now() - startTime) / 1000)} s`,
    );
    this.#write(truncate(`[${this.#doneCount}/${this.total}] ${jobs.join(", ")}`, 300));
  }

  /** Disables line wrapping while it writes, so that a long line can be erased completely. */
  #write(line: string): void {
    if (this.#isEnabled) writeStderr(`\r\x1b[K\x1b[?7l${line}\x1b[?7h`);
  }
}
