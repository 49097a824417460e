import { dirname, extname } from "node:path";
import { isReport } from "../core/is_report.ts";
import { throwUsageError } from "../core/usage_error.ts";
import { readFirstChunk, replaceFile, tryStat } from "../platform/files.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { tryReadLink } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { quote } from "../util/text.ts";
import type { CaseResult } from "./case_result.ts";
import { createTerminalReporter } from "./terminal.ts";
import { formatJsonReport } from "./json.ts";
import { formatJunitReport } from "./junit.ts";
import type { Reporter } from "./reporter.ts";

/** A report that is written as a whole after the last run. */
interface DocumentFormat {
  /** Selects it in `--report`. */
  extension: string;
  /** Selects it in `--format`. */
  name?: string;
  needsAttachments?: boolean;
  format(results: readonly CaseResult[]): string | Promise<string>;
}

const DOCUMENT_FORMATS: readonly DocumentFormat[] = [
  {
    extension: ".html",
    needsAttachments: true,
    format: async (results) => (await import("./html/page.ts")).formatHtmlReport(results),
  },
  { extension: ".json", name: "json", format: formatJsonReport },
  { extension: ".xml", name: "junit", format: formatJunitReport },
];

/** The reporter for `--format name`. Throws an `InputError` for an unknown name. */
export function createStdoutReporter(
  name: string,
  print: (text: string) => void,
  color: boolean,
  verbose: boolean,
): Reporter {
  if (name === "human") return createTerminalReporter(print, color, verbose);
  const names = ["human", ...DOCUMENT_FORMATS.flatMap(({ name }) => name ?? [])];
  const { format } = DOCUMENT_FORMATS.find((format) => format.name === name) ??
    throwUsageError(`--format is ${quote(name)}: ${formatSuggestion(name, names)}`);
  return { onSuiteEnd: async (results, isInterrupted) => isInterrupted ? undefined : print(await format(results)) };
}

/** The reporter for `--report path`. Throws an `InputError` if `path` has no known extension or holds another document. */
export function createFileReporter(path: string): Reporter {
  const reject = (reason: string): never => throwUsageError(`--report ${quote(path)} ${reason}`);
  const { format, needsAttachments } =
    DOCUMENT_FORMATS.find(({ extension }) => extension === extname(path).toLowerCase()) ??
      reject("must end in .html, .xml (JUnit) or .json");
  if (tryStat(path)?.isFile === false) reject("is not a regular file");
  if (tryStat(path) && isOtherDocument(path)) reject("holds something that is no report of ours: name another file");
  return {
    needsAttachments,
    // An old report must not be mistaken for this run's, and an unwritable path must fail before any case runs.
    onSuiteStart() {
      wrapSystemError(`write the report ${path}`, () => runtime.makeDirectory(dirname(path)));
      replaceFile(path, "", "the report");
      if (!tryReadLink(path)) runtime.remove(path);
    },
    onSuiteEnd: async (results) => replaceFile(path, `${await format(results)}\n`, "the report"),
  };
}

function isOtherDocument(path: string): boolean {
  const start = readFirstChunk(path);
  return start === undefined || /^\s*([<{[#]|\/[/*]|[\w-]+:)/.test(start) && !isReport(start);
}
