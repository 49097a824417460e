/** A position in a file. `line` and `column` start at 1. */
export interface SourceLocation {
  /** The file's path, as it was given. */
  file: string;
  /** The line number. */
  line: number;
  /** The column number. */
  column: number;
}

/** An error in the input, or a reason why a run did not pass. */
export interface Diagnostic {
  /** A stable identifier in snake_case. Code branches on this, and never on `message`. */
  code: string;
  /** The complete text that users read. */
  message: string;
  /** Present if the diagnostic is about one position in a file. */
  location?: SourceLocation;
}

/** Formats a location as `file:line:column`. */
export function formatLocation({ file, line, column }: SourceLocation): string {
  return `${file}:${line}:${column}`;
}
