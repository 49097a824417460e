import { mapStrings } from "../json/map_strings.ts";
import { escapeRegex } from "../util/text.ts";

/** The placeholder for the agent's working directory. */
export const WORKSPACE_PLACEHOLDER = "{{understudy.workspace}}";

/** Matches the workspace placeholder or an env placeholder. Group 1 is the variable's name. */
export const PLACEHOLDER_PATTERN = /\{\{understudy\.(?:workspace|env\.([^{}]+))\}\}/g;

/** The placeholder for the variable `name` of a case's `env`. */
export function formatEnvPlaceholder(name: string): string {
  return `{{understudy.env.${name}}}`;
}

/** Finds the first `{{understudy.…}}` in `text` that is neither the workspace nor one of `variables`. */
export function findUnknownPlaceholder(text: string, variables: readonly string[] = []): string | undefined {
  const valid = [WORKSPACE_PLACEHOLDER, ...variables.map(formatEnvPlaceholder)];
  return text.match(/\{\{ *understudy\.[^{}]*\}\}/gi)?.find((match) => !valid.includes(match));
}

/** Copies `data` with its placeholders replaced. In a predicate's `pattern`, the replacement is regex-escaped. */
export function resolvePlaceholders<T>(data: T, workspace: string, env: Record<string, string> = {}): T {
  return mapStrings(data, (text, path) =>
    text.replace(PLACEHOLDER_PATTERN, (match, name?: string) => {
      const value = name === undefined ? workspace : Object.hasOwn(env, name) ? env[name] : match;
      return isRegexPath(path) ? escapeRegex(value) : value;
    }));
}

/** Whether `path` leads to a predicate's `pattern`, as opposed to a tool argument or input field with that name. */
function isRegexPath(path: readonly string[]): boolean {
  const isUserJson = path.some((key) =>
    ["arguments", "rewrite", "content", "json"].includes(key) && !/^(input|where)$/.test(path[path.indexOf(key) - 1])
  );
  return path.at(-1) === "pattern" && !isUserJson && !/^(input|where)$/.test(path.at(-2) ?? "");
}
