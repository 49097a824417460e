import { type Diagnostic, formatLocation, type SourceLocation } from "../../core/diagnostic.ts";

/** The keys and indexes from a document's root to one of its values. */
export type Path = readonly PropertyKey[];

/** A value in a document, with its position. */
export interface SourceNode {
  value: unknown;
  /** The offset of its key, or of the value itself where it has none. */
  offset: number;
  /** The source text of an unquoted scalar. */
  rawText?: string;
  /** The exact decimal form, if the value is a number. */
  decimal?: string;
  children?: Map<string, SourceNode>;
}

/** A parsed file, with the position of each value. */
export class Source {
  #lineStarts?: number[];
  root: SourceNode = { value: undefined, offset: 0 };

  constructor(readonly text: string, readonly file: string) {}

  /** The nodes from the root along `path`, as far as they exist. */
  getNodes(path: Path): SourceNode[] {
    const nodes = [this.root];
    for (const key of path) {
      const child = nodes[nodes.length - 1].children?.get(String(key));
      if (!child) break;
      nodes.push(child);
    }
    return nodes;
  }

  /** The location of the value at `path`, or of its nearest existing ancestor. */
  getLocation(path: Path): SourceLocation {
    return this.#locateOffset(this.getNodes(path).at(-1)!.offset);
  }

  /** `getLocation` as `file:line:column`. */
  formatPosition(path: Path): string {
    return formatLocation(this.getLocation(path));
  }

  /** The line number of the value at `path`. */
  getLine(path: Path): number {
    return this.getLocation(path).line;
  }

  /** Creates a diagnostic at `offset`. Its message is `file:line:column: description`. */
  createDiagnostic(code: string, description: string, offset: number): Diagnostic {
    const location = this.#locateOffset(offset);
    return { code, message: `${formatLocation(location)}: ${description}`, location };
  }

  #locateOffset(offset: number): SourceLocation {
    const starts = this.#lineStarts ??= [
      0,
      ...Array.from(this.text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length),
    ];
    const index = starts.findLastIndex((start) => start <= offset);
    return { file: this.file, line: index + 1, column: offset - starts[index] + 1 };
  }
}
