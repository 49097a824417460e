/** Splits text that arrives in chunks into lines, without their `\n`. */
export class LineSplitter {
  /** Undefined while the remainder of an overlong line is being discarded. */
  #partial?: string = "";

  /** A line longer than `maxLength` is discarded. `onOverflow` is called once, as soon as it passes that length. */
  constructor(readonly maxLength = Infinity, readonly onOverflow?: () => void) {}

  /** Returns the lines that `chunk` completes. */
  push(chunk: string): string[] {
    const lines: string[] = [];
    for (const [index, segment] of chunk.split("\n").entries()) {
      if (index > 0) lines.push(...this.flush());
      if (this.#partial !== undefined && (this.#partial += segment).length > this.maxLength) {
        this.#partial = undefined;
        this.onOverflow?.();
      }
    }
    return lines;
  }

  /** Ends the current line and returns it, even if it is empty. A discarded line is not returned. */
  flush(): string[] {
    const line = this.#partial;
    this.#partial = "";
    return line === undefined ? [] : [line];
  }
}

/** Yields the lines of `chunks`. The last is the text after the final `\n`, and may be empty. */
export function* splitLines(chunks: Iterable<string>): Generator<string> {
  const splitter = new LineSplitter();
  for (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.flush();
}
