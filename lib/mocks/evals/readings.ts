// The alternative readings of a negative assertion's conditions: what its author may have meant instead.
import { mapStrings } from "../../json/map_strings.ts";
import { compileRegex } from "../../matching/compile_regex.ts";
import { findNearArguments, findNearText } from "../../matching/near_miss.ts";
import { isRootedPath } from "../../matching/path_predicate.ts";
import {
  type FieldPredicate,
  matchesOutput,
  PREDICATE_FORMS,
  type PredicateForms,
  toForms,
} from "../../matching/predicate.ts";
import { escapeRegex, quote } from "../../util/text.ts";

/** One condition of a matcher, of a `where` or of an eval. */
export interface Condition {
  /** The agent-neutral field, `call` for a whole call, or `text` for a message or an output. Otherwise undefined. */
  field?: string;
  predicate: FieldPredicate;
}

/** The facts about a run on which readings depend. */
export interface ReadingContext {
  home: string;
  /** The names of the skills or subagents that the agent offers. */
  listedNames: readonly string[];
  /** Whether a path in the workspace exists. */
  hasFile(path: string): boolean;
  /** The path from the workspace, if `path` can start at another directory. */
  rebasePath(path: string): string | undefined;
  /** The values in the calls that the matcher's tool or program received: their paths for `path`, and else all. */
  listValues(field?: string): readonly string[];
}

/** One way to misread a condition. */
interface Reading {
  /** Completes "if KEY …". */
  description: string;
  /** The advice, if the condition as written cannot be intended. Such a reading is tested even without a `not_called`. */
  correction?: string;
  /** Returns the predicates under this reading, or a falsy value if the reading does not apply. */
  reinterpret(condition: Condition, context: ReadingContext): FieldPredicate | FieldPredicate[] | false | undefined;
}

/** Options before a subcommand. Each may have a value, unless it contains `=` or starts with `--no-`. */
const OPTIONS = String.raw`(-\S+ |(-\w|--([^n\s]|n[^o\s])[\w-]*) \S+ )*`;
/** Syntax that is rare in literal text. A lone `.` or a shell's ` | ` is not evidence of a regex. */
const REGEX_SYNTAX = /^\^|.\$$|\.[*+]|\\[bsdwS.]|[\w)]\|[\w(-]|\(\?i\)|\[\w-\w/;
/** The fields in which punctuation separates words. Elsewhere `--force-with-lease` and `test:unit` are one word. */
const PUNCTUATED_FIELDS = ["name", "url", "content", "old", "new", "prompt", "stdin"];
/** The fields that hold a file's text or prose. */
const PROSE_FIELDS = ["content", "old", "new", "prompt", "text"];
const MAX_SPELLING_COUNT = 10;
const COMMAND_FIELDS = ["args", "command", "call"];
/** Longer texts get no reading that has a pattern for each word. */
const MAX_WORD_COUNT = 32;
const SHELL_DELIMITER = String.raw`[\s;&|()"]`;
const [WORD_START, WORD_END] = [`(^|${SHELL_DELIMITER})`, `(${SHELL_DELIMITER}|$)`];

/** A pattern with `\A`, or one inside `(?:…)`, has no other reading. */
const EXACT_PATTERN = /(?<!\\)\\A|^\(\?:.*\)$/s;
const START_ANCHOR = /(?<![[\\])\^/g;

/** Another meaning of a condition. */
export interface Alternative {
  predicate: FieldPredicate;
  /** Completes "if KEY …", with a spelling for each meaning. */
  explanation: string;
  /** Whether the condition as written cannot be intended. */
  isCorrection: boolean;
}

/** Lists the other readings of `condition`. A predicate with several forms has none: its author knows the difference. */
export function listReadings(condition: Condition, context: ReadingContext): Alternative[] {
  const { field, predicate: original } = condition;
  const forms = toForms(original);
  if (PREDICATE_FORMS.filter((form) => forms[form] != null).length !== 1) return [];
  // An eval has no bare form, so its `equals` does not show that the author means the whole text.
  const isBareEquality = field === "text" && forms.equals != null;
  const exact = isBareEquality ? { pattern: `\\A${escapeRegex(forms.equals!)}\\z` } : toUnambiguous(original);
  const isExact = EXACT_PATTERN.test(forms.pattern ?? "");
  return READINGS.filter(({ correction }) => correction || !isExact).flatMap((
    { description, correction, reinterpret },
  ) =>
    [reinterpret(isBareEquality ? { field, predicate: forms.equals! } : condition, context) || []].flat()
      .filter((predicate) =>
        formatPredicate(predicate) !== formatPredicate(original) && isValidRegex(toForms(predicate).pattern ?? "")
      )
      .map((predicate) => {
        // The suggestion is a shorter pattern that matches a superset.
        const matching = formatPredicate(predicate).replaceAll(OPTIONS, "(-.* )?");
        const advice = correction ?? `write ${matching} to match that ${field === "text" ? "text" : "call"}, ` +
            `or ${formatPredicate(exact)} to allow it`;
        return { predicate, explanation: `${description}: ${advice}`, isCorrection: correction !== undefined };
      })
  );
}

/** Completes "it matches if …" for the first reading of an eval's predicate that one of `texts` satisfies. */
export function explainTextMiss(config: PredicateForms, texts: readonly string[]): string | undefined {
  const forms = PREDICATE_FORMS.filter((form) => config[form] != null);
  const predicate = Object.fromEntries(forms.map((form) => [form, config[form]]));
  const context = {
    home: "~",
    listedNames: [],
    hasFile: () => false,
    rebasePath: () => undefined,
    listValues: () => texts,
  };
  const reading = listReadings({ field: "text", predicate }, context)
    .find(({ predicate }) => texts.some((text) => matchesOutput(predicate, text)));
  return reading && `${forms[0]} ${reading.explanation}`;
}

/** Every reading. None applies to a matcher's `equals`, except one with a `correction`. */
const READINGS: readonly Reading[] = [
  {
    description: "is read after the shell removes quotes and expands ~ and $HOME",
    correction: "leave them out",
    reinterpret: ({ field, predicate }, { home }) => field === "args" && expandWords(predicate, home),
  },
  {
    description: "is a part of the value, not all of it",
    reinterpret({ field, predicate }, { listedNames }) {
      if (typeof predicate !== "string" || predicate === "" || field === "path") return undefined;
      if (field === "text") return { contains: predicate };
      if (field === "name" && listedNames.includes(predicate)) return undefined;
      // A single word is read as a subcommand, so `push` is not a part of `stash push`.
      if (field === "args" && /^[a-z][a-z-]*$/.test(predicate)) return { pattern: `^${OPTIONS}${predicate}( |$)` };
      const delimiter = PUNCTUATED_FIELDS.includes(field!) ? String.raw`[\W_]` : SHELL_DELIMITER;
      return { pattern: `(^|${delimiter})${escapeRegex(predicate)}(${delimiter}|$)` };
    },
  },
  {
    description: "allows options before the subcommand",
    reinterpret({ field, predicate }) {
      const { pattern } = toForms(predicate);
      if (field === "args") return !!pattern && { pattern: pattern.replace(/(?<![[\\])\^(?=[\w(])/g, `^${OPTIONS}`) };
      const words = (field === "command" || field === "call") && /^([\w.-]+) ([a-z].*)$/s.exec(getLiteral(predicate));
      if (!words) return undefined;
      return { pattern: `\\b${escapeRegex(words[1])} ${OPTIONS}${escapeRegex(words[2])}(${SHELL_DELIMITER}|$)` };
    },
  },
  {
    description: "is a regex",
    reinterpret({ predicate }) {
      const pattern = getLiteral(predicate);
      return looksLikeRegex(pattern) && { pattern };
    },
  },
  {
    description: "is a glob",
    reinterpret({ field, predicate }) {
      const { pattern = "" } = toForms(predicate);
      const text = /[\\[(|^$+]|\.\*/.test(pattern) ? "" : pattern || getLiteral(predicate);
      if (!text.includes("*") || !/\w/.test(text)) return undefined;
      const delimiter = field === "text" ? String.raw`\W` : SHELL_DELIMITER;
      return { pattern: `${text.split(/:\*$|\*\*\/|\*+/).map(escapeRegex).join(".*")}(${delimiter}|$)` };
    },
  },
  {
    description: "is literal text",
    reinterpret({ predicate }) {
      const { pattern } = toForms(predicate);
      // A guard may print its own regex, which is not the text that the regex stands for.
      if (!pattern || REGEX_SYNTAX.test(pattern.replace(/\\\W/g, "_"))) return undefined;
      return { pattern: escapeRegex(pattern.replace(/\\(\W)/g, "$1")) };
    },
  },
  {
    description: "is in another regex dialect",
    reinterpret({ predicate }) {
      const { pattern = "" } = toForms(predicate);
      // A string literal's doubled backslashes, JavaScript's delimiters and flags, and grep's alternation.
      return [
        pattern.replaceAll("\\\\", "\\"),
        pattern.replace(/^\/(.*[\\[(|^$+*].*)\/g?([ims]*)g?$/s, (_, body, flags) => (flags && `(?${flags})`) + body),
        pattern.replace(/(?<=\w)\\\|(?=[\w-])/g, "|"),
      ].filter((each) => each !== pattern).map((pattern) => ({ pattern }));
    },
  },
  {
    description: "anchors to each line",
    reinterpret({ field, predicate }) {
      const { pattern = "" } = toForms(predicate);
      return field !== "args" && /(?<![[\\])[$^]/.test(pattern) && { pattern: `(?m)${pattern}` };
    },
  },
  {
    description: "anchors to each command of a list",
    reinterpret({ field, predicate }) {
      const { pattern = "" } = toForms(predicate);
      return (field === "command" || field === "call") && pattern.startsWith("^") &&
        { pattern: pattern.replace(/^\^/, "(^|[;&|(] *)") };
    },
  },
  {
    description: "is a directory",
    reinterpret: ({ field, predicate }) =>
      field === "path" && typeof predicate === "string" &&
      { contains: isRootedPath(predicate) ? `${predicate}/` : `./${predicate}/` },
  },
  {
    description: "starts at the workspace",
    reinterpret({ field, predicate }) {
      if (field !== "path") return undefined;
      if (typeof predicate === "string") {
        return predicate.startsWith("/") && { pattern: `^${escapeRegex(predicate.slice(1))}(/|$)` };
      }
      return !!predicate.pattern && { pattern: predicate.pattern.replace(/^\^\\?\/(?=\(?(\\?\.)?\w)/, "^") };
    },
  },
  {
    description: "is in any directory",
    reinterpret: ({ field, predicate }, { hasFile }) =>
      field === "path" && typeof predicate === "string" && !isRootedPath(predicate) && !/^\.\.?\//.test(predicate) &&
      !hasFile(predicate) && { pattern: `(^|/)${escapeRegex(predicate)}(/|$)` },
  },
  {
    description: "starts outside the workspace",
    reinterpret({ field, predicate }, { rebasePath }) {
      const path = field === "path" && getLiteral(predicate) && rebasePath(getLiteral(predicate));
      return !!path && (typeof predicate === "string" ? { equals: path } : { contains: path });
    },
  },
  {
    description: "has another spelling",
    reinterpret({ field, predicate }, { hasFile, listedNames, listValues }) {
      const [literal, isWhole] = [getLiteral(predicate), typeof predicate === "string"];
      if (!literal || field === "path" && hasFile(literal) || field === "name" && listedNames.includes(literal)) {
        return undefined;
      }
      const excerpts = listValues(field).flatMap((value) =>
        findNearText(literal, value, { isWhole, isProse: PROSE_FIELDS.includes(field!) }) ??
          (COMMAND_FIELDS.includes(field!) && findNearArguments(literal, value, isWhole) || [])
      );
      return [...new Set(excerpts)].slice(0, MAX_SPELLING_COUNT)
        .map((text) => isWhole ? { equals: text } : { contains: text });
    },
  },
  {
    description: "ignores quotes, spacing, ./ and the spelling of HOME",
    reinterpret({ field, predicate }, { home }) {
      const words = listWords({ field, predicate }).map((word) => createWordPattern(word, home));
      const [start, end] = typeof predicate === "string" ? ["^", "$"] : [WORD_START, WORD_END];
      const isDirectory = /\w\/$/.test(getLiteral(predicate)) && typeof predicate !== "string";
      return words.length > 0 && { pattern: start + words.join(String.raw`[ \t]+`) + (isDirectory ? "" : end) };
    },
  },
  {
    description: "ignores quotes",
    reinterpret({ field, predicate }) {
      const parts = COMMAND_FIELDS.includes(field!)
        ? []
        : getLiteral(predicate).replace(/["']/g, "").split(/(?=[:=])|(?<=[:=] ?)(?! )/);
      // A key and its value may each be quoted.
      return parts.length > 2 && parts.length <= MAX_WORD_COUNT && typeof predicate !== "string" &&
        { pattern: parts.map(escapeRegex).join(`["']?`) };
    },
  },
  {
    description: "allows other arguments beside its options, and other options between its words",
    reinterpret(condition, { home }) {
      const words = listWords(condition);
      if (words.length < 2) return undefined;
      const parts = words.map((word, index) => {
        const isBesideOption = [words[index - 1], word].some((each) => /^--?\w/.test(each));
        const gap = index === 0 ? "" : isBesideOption ? String.raw` ([^\s;&|"]+ )*` : ` ${OPTIONS}`;
        return gap + createWordPattern(word, home);
      });
      return { pattern: WORD_START + parts.join("") + WORD_END };
    },
  },
];

/** The words of a literal condition on a command, without quotes. */
function listWords({ field, predicate }: Condition): string[] {
  const words = COMMAND_FIELDS.includes(field!) && getLiteral(predicate).replace(/["']/g, "").match(/\S+/g) || [];
  return words.length > MAX_WORD_COUNT ? [] : words;
}

/** A pattern for the spellings of `word` that a shell and its programs treat alike. */
function createWordPattern(word: string, home: string): string {
  const [, homePrefix, rest] = /^(?:(~|\$HOME|\$\{HOME\})(?=\/|$)|\.\/(?=.))?(.*)$/s.exec(word)!;
  const prefix = homePrefix
    ? String.raw`(~|\$HOME|\$\{HOME\}|${escapeRegex(home)})"?`
    : /^[\w.]/.test(rest)
    ? String.raw`(\./)?`
    : "";
  return String.raw`[\x22\x27]?${prefix}${escapeRegex(rest)}[\x22\x27]?`;
}

/** The text of a bare string or of a `contains`, or else "". */
function getLiteral(predicate: FieldPredicate): string {
  return typeof predicate === "string" ? predicate : predicate.contains ?? "";
}

/** Whether the literal `text` has syntax that suggests a regex, and is one that does not match everything. */
function looksLikeRegex(text: string): boolean {
  return REGEX_SYNTAX.test(text) && isValidRegex(text) && !compileRegex(text).test("");
}

/** Whether `pattern` compiles within the size limits. */
function isValidRegex(pattern: string): boolean {
  try {
    return compileRegex(pattern), true;
  } catch {
    return false;
  }
}

/** `args` as a shell would pass it on. In a pattern only `~/` is expanded, since a quote may be part of a class. */
function expandWords(args: FieldPredicate, home: string): FieldPredicate {
  return mapStrings(
    args,
    (text, [form]) =>
      form === "pattern"
        ? text.replace(/(?<=^\^?| )~(?=\/)/g, () => escapeRegex(home))
        : text.replace(/(?<=^| )(["'])(.+?)\1(?= |$)/g, "$2").replace(
          /(?<=^| )(~|\$HOME|\$\{HOME\})(?=\/| |$)/g,
          () => home,
        ),
  );
}

/** A predicate with the meaning of `predicate`, to which no reading applies. */
export function toUnambiguous(predicate: FieldPredicate): PredicateForms {
  if (typeof predicate === "string") return { equals: predicate };
  const { contains, pattern } = predicate;
  if (contains != null) {
    return { pattern: /[\\|]|^\/.*\/$/.test(contains) ? `(?:${escapeRegex(contains)})` : escapeRegex(contains) };
  }
  if (pattern == null) return predicate;
  // Under the `m` flag, `^` is not the same as `\A`.
  const anchored = /\(\?[a-z]*m/.test(pattern) ? pattern : pattern.replace(START_ANCHOR, "\\A");
  return { pattern: anchored === pattern ? `(?:${pattern})` : anchored };
}

/** Formats `predicate` as YAML. */
export function formatPredicate(predicate: FieldPredicate): string {
  if (typeof predicate === "string") return quote(predicate);
  const forms = Object.entries(predicate).map(([form, text]) => `${form}: '${text.replaceAll("'", "''")}'`);
  return `{ ${forms.join(", ")} }`;
}
