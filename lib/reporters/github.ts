// GitHub Actions' workflow commands.
import { relative, resolve } from "node:path";
import { stripControlCharacters, truncate } from "../util/text.ts";
import { formatRunName } from "./rates.ts";
import type { Reporter } from "./reporter.ts";

/** Annotates the line of each input error, failed step, and eval that failed or has a caveat. `root` is the repository's directory. */
export function createGithubReporter(print: (line: string) => void, root: string): Reporter {
  function annotate(file: string, line: number, title: string, text: string, level = "error"): void {
    const escape = (value: unknown, special: RegExp): string =>
      stripControlCharacters(String(value)).replace(special, encodeURIComponent);
    const properties = Object.entries({ file: relative(root, resolve(file)), line, title }).map(([key, value]) =>
      `${key}=${escape(value, /[%\n:,]/g)}`
    );
    print(`::${level} ${properties.join(",")}::${escape(truncate(text, 4000), /[%\n]/g)}`);
  }

  return {
    onInputError(diagnostics) {
      for (const { location, message } of diagnostics) {
        if (!location) continue;
        const { file, line, column } = location;
        annotate(file, line, "Understudy", message.replace(`${file}:${line}:${column}: `, ""));
      }
    },
    onRunEnd(result) {
      for (const { status, line = 1, label, summary, details, caveat } of [...result.evals, ...result.problems]) {
        const isFailure = status === "failed" || status === "error";
        if (!isFailure && !caveat) continue;
        const text = [label ? `${label}: ${summary}` : summary, ...details, ...caveat ? [caveat] : []].join("\n");
        annotate(
          result.file,
          line,
          `${formatRunName(result)} [${result.agent}]`,
          text,
          isFailure ? "error" : "warning",
        );
      }
    },
  };
}

/** Prevents the runner from executing a workflow command that an agent or a case put in `text`. */
export function disableWorkflowCommands(text: string): string {
  const token = crypto.randomUUID();
  return /^\s*::|##\[/m.test(text) ? `::stop-commands::${token}\n${text}\n::${token}::` : text;
}
