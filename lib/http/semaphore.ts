/** A weighted semaphore. It is not FIFO: a request that fits proceeds before an earlier one that does not. */
export class Semaphore {
  #available: number;
  readonly #waiters = new Set<{ amount: number; resolve(): void }>();

  constructor(total: number) {
    this.#available = total;
  }

  /** Resolves when `amount` has been acquired. */
  acquire(amount: number): Promise<void> {
    return new Promise((resolve) => {
      if (amount > this.#available) return void this.#waiters.add({ amount, resolve });
      this.#available -= amount;
      resolve();
    });
  }

  release(amount: number): void {
    this.#available += amount;
    for (const waiter of this.#waiters) {
      if (waiter.amount > this.#available) continue;
      this.#available -= waiter.amount;
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
  }
}
