// Finds matchers that can never match. In a ruleset, `contains` and `pattern` search only the event's JSON. An
// unsatisfiable matcher lets the real call run and makes `not_called` pass.
import { isJsonObject } from "../../json/json_object.ts";
import { splitMcpName } from "../../core/mcp_names.ts";
import { translateRegex } from "../../matching/translate_regex.ts";
import type { ValidationIssue } from "../../config/schema/validate.ts";

const USE_INPUT_HINT = "to test a field's own text, use input: { command: { … } }";
const CONTROL_CHARACTER_MESSAGE =
  `holds a line break, tab or other control character, which the call's JSON has only in escaped form: ${USE_INPUT_HINT}`;

/** Returns a message if `substring` has a control character, which JSON escapes. Backspace is checked elsewhere. */
export function checkSubstringControls(substring: string): string | undefined {
  return [...substring].some(isControl) ? CONTROL_CHARACTER_MESSAGE : undefined;
}

/** Returns a message if every alternative of `pattern` requires a control character. */
export function checkPatternControls(pattern: string): string | undefined {
  const isUnsatisfiable = testAllBranches(
    pattern,
    (tokens) => tokens.some((token) => isControl(token) || /^\\[nrt]$/.test(token)),
  );
  return isUnsatisfiable ? CONTROL_CHARACTER_MESSAGE : undefined;
}

/** Returns a message if `tool` cannot be a tool's name. */
export function checkToolName(tool: string): string | undefined {
  const reason = "it is compared whole, with no wildcards or lists: give one tool's name, with no space around it";
  return /^\s|\s$|[|*,(]/.test(tool) ? `can never match: ${reason}` : undefined;
}

/** Finds matchers that skilltest accepts and no call's JSON can satisfy. `basePath` is the path of `decls`. */
export function findUnsatisfiableMatchers(decls: readonly unknown[], basePath: PropertyKey[] = []): ValidationIssue[] {
  return decls.flatMap((decl, i) => {
    if (!isJsonObject(decl) || !isJsonObject(decl.match)) return [];
    const { tool, contains, pattern } = decl.match;
    const issues: ValidationIssue[] = [];
    const addIssue = (key: string, reason: string): number =>
      issues.push({
        code: "unsatisfiable_matcher",
        path: [...basePath, i, "match", key],
        message: `can never match: ${reason}: ${USE_INPUT_HINT}`,
      });
    const reason = typeof tool === "string" && checkToolName(tool);
    if (reason) {
      issues.push({ code: "unsatisfiable_matcher", path: [...basePath, i, "match", "tool"], message: reason });
    }
    if (typeof tool === "string" && splitMcpName(tool)) {
      issues.push({
        code: "unsatisfiable_matcher",
        path: [...basePath, i, "match", "tool"],
        message: "is compared whole in a ruleset: for an MCP tool, give the agent's own spelling",
      });
    }
    const bareQuote = 'a " in the input is \\" in the call\'s JSON';
    if (typeof contains === "string" && hasBareQuote([...contains])) addIssue("contains", bareQuote);
    if (typeof pattern !== "string") return issues;
    if (testAllBranches(pattern, hasMisplacedAnchor)) {
      addIssue("pattern", 'it is anchored, but the call\'s JSON is {"tool_input":…}');
    } else if (testAllBranches(pattern, hasBareQuote)) addIssue("pattern", bareQuote);
    return issues;
  });
}

function isControl(token: string): boolean {
  return token.length === 1 && token < " " && token !== "\b";
}

/** Whether `token` is a literal character that is not JSON punctuation. */
function isLiteral(token: string | undefined): boolean {
  return token !== undefined && /^[\p{L}\p{N} _/=@-]$/u.test(token);
}

function hasBareQuote(tokens: string[]): boolean {
  return tokens.some((token, i) => token === '"' && isLiteral(tokens[i - 1]) && isLiteral(tokens[i + 1]));
}

function hasMisplacedAnchor(tokens: string[]): boolean {
  return tokens.some((token, i) =>
    (token === "^" || token === "\\A") && isLiteral(tokens[i + 1]) ||
    (token === "$" || token === "\\z") && isLiteral(tokens[i - 1])
  );
}

/** Whether each top-level alternative `isUnsatisfiable`. Tokens in groups or optional parts are passed as "". */
function testAllBranches(pattern: string, isUnsatisfiable: (tokens: string[]) => boolean): boolean {
  let tokens: string[];
  try {
    tokens = translateRegex(pattern);
  } catch {
    return false; // Reported as an invalid regex.
  }
  const branches: string[][] = [[]];
  let depth = 0;
  tokens.forEach((token, i) => {
    if (token[0] === "(" && !token.endsWith(")")) depth++;
    if (token === "|" && depth === 0) branches.push([]);
    else branches[branches.length - 1].push(depth > 0 || /^([?*]|\{0)/.test(tokens[i + 1] ?? "") ? "" : token);
    if (token === ")") depth--;
  });
  return branches.every(isUnsatisfiable);
}
