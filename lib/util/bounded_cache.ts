/** A map that keeps at least its latest `size` keys, and at most twice as many. */
export class BoundedCache<T> {
  #current = new Map<string, T>();
  #previous = new Map<string, T>();

  constructor(readonly size: number) {}

  get(key: string): T | undefined {
    const value = this.#current.get(key);
    return value === undefined ? this.#previous.get(key) : value;
  }

  set(key: string, value: T): void {
    if (this.#current.set(key, value).size >= this.size) [this.#previous, this.#current] = [this.#current, new Map()];
  }
}
