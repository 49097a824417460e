/** Timers that can be ended together, so that a closed server leaves none pending. */
export class TimerGroup {
  readonly #pending = new Set<() => void>();
  #closed = false;

  /** Resolves after `ms`, or earlier if `signal` aborts or the group is closed. */
  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (this.#closed || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", end);
        this.#pending.delete(end);
        resolve();
      };
      const timer = setTimeout(end, ms);
      signal?.addEventListener("abort", end);
      this.#pending.add(end);
    });
  }

  close(): void {
    this.#closed = true;
    for (const end of this.#pending) end();
  }
}
