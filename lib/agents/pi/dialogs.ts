import type { JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";

const DIALOG_METHODS = ["confirm", "select", "input", "editor"];
const ANSWER_PREFIXES = [["Yes", "Allow", "Approve"], ["No", "Deny", "Block", "Reject"]];
/** An option that also answers later prompts. */
const PERSISTENT_OPTION = /\b(always|all|session|forever|permanently|remember|again)\b/i;

/** Whether `message` is an extension's dialog, which waits for a response. */
export function isDialog({ type, method }: JsonObject): boolean {
  return type === "extension_ui_request" && DIALOG_METHODS.includes(String(method));
}

/** The responses to a dialog that allow and deny once. Undefined if either is missing or ambiguous. */
export function findResponses({ method, options }: JsonObject): { allow: JsonObject; deny: JsonObject } | undefined {
  if (method === "confirm") return { allow: { confirmed: true }, deny: { confirmed: false } };
  const [allow, deny] = ANSWER_PREFIXES.map((prefixes) => {
    const filterOptions = (suffix: string): string[] =>
      (options as string[] ?? []).filter((option) =>
        new RegExp(String.raw`^\W*(${prefixes.join("|")})\b${suffix}`, "i").test(option) &&
        !PERSISTENT_OPTION.test(option)
      );
    return [filterOptions(""), filterOptions(String.raw`(\W*$|.*\bonce\b)`)].find(({ length }) => length === 1)?.[0];
  });
  return allow && deny ? { allow: { value: allow }, deny: { value: deny } } : undefined;
}

/** The error message for a dialog that has no responses. */
export function formatDialogError({ method, title, options }: JsonObject): string {
  const dialog = `the ${method} dialog${title ? ` ${quote(String(title), 100)}` : ""}`;
  const [allow, deny] = ANSWER_PREFIXES.map((prefixes) => prefixes.join("/"));
  return `cannot answer ${dialog}${options ? ` with the options ${JSON.stringify(options)}` : ""}: expected confirm, ` +
    `or select with exactly one option that allows once (${allow}) and one that denies once (${deny})`;
}
