import { copyExactNumbers } from "../../json/exact_numbers.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { LIMITS } from "../../util/limits.ts";
import { assertValidData, validate, type ValidationIssue } from "../../config/schema/validate.ts";
import type { NeutralConversation } from "../conversation/neutral.ts";
import { resolvePlaybookPlaceholders } from "./load_playbook.ts";
import type { MatchRule, Playbook, Turn, TurnGenerator } from "./playbook.ts";
import { playbookSchema } from "./playbook_schema.ts";

/** Generates a reply, or its text, from the request. */
export type ReplyFunction = (conversation: NeutralConversation) => Turn | string | Promise<Turn | string>;

/** A reply whose `content` may be a function of the request. */
export interface CodeTurn extends Turn {
  /** The text, a JSON value, or a function that returns either. */
  content?: ((conversation: NeutralConversation) => unknown) | string | number | boolean | object | null;
}

/** The lists of a playbook or of a rule, in which a reply may be a function. */
export interface CodeLists {
  /** As in a `Playbook`. */
  replies?: (CodeTurn | ReplyFunction)[];
  /** As in a `Playbook`. */
  sequence?: (CodeTurn | ReplyFunction)[];
}

/** A playbook in code, where a reply or its `content` may be a function of the request. */
export interface CodePlaybook extends Omit<Playbook, "match" | "replies" | "sequence" | "turns">, CodeLists {
  /** As in a `Playbook`. */
  match?: (Pick<MatchRule, "when" | "when_contains"> & CodeTurn & CodeLists)[];
  /** As in a `Playbook`. */
  turns?: CodeLists["replies"];
}

/** Validates a playbook given in code, and resolves its placeholders. Each function becomes its entry's `make`. */
export function parseCodePlaybook(playbook: CodePlaybook | Playbook, workspace?: string): Playbook {
  const generators: [path: string[], make: TurnGenerator][] = [];
  const issues: ValidationIssue[] = [];
  const extractFunctions = (value: unknown, path: string[]): unknown => {
    if (typeof value === "function") {
      const dottedPath = path.join(".");
      if (/^(match\.\d+\.)?(replies|sequence|turns)\.\d+$/.test(dottedPath)) {
        return generators.push([path, async (conversation) => validateGeneratedTurn(await value(conversation))]), {};
      }
      if (/^(match\.\d+\.)?(match|replies|sequence|turns)\.\d+\.content$/.test(dottedPath)) {
        return generators.push([
          path.slice(0, -1),
          async (conversation) => validateGeneratedTurn({ content: await value(conversation) ?? throwEmptyResult() }),
        ]),
          "";
      }
      issues.push({ code: "invalid_type", path, message: "is a function, which only a reply or its content can be" });
    }
    if (value instanceof Promise) {
      issues.push({ code: "invalid_type", path, message: "is a promise: await it, or give a function" });
    }
    if (value === undefined && path[0] === "match" && path[2] === "when") {
      issues.push({ code: "missing_value", path, message: "is undefined" });
    }
    if (typeof value !== "object" || value === null || "toJSON" in value || path.length > LIMITS.depth) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, extractFunctions(item, [...path, key])]);
    return copyExactNumbers(
      value,
      Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries),
    );
  };
  const data = extractFunctions(playbook, []);
  assertValidData(data, issues, "playbook");
  const resolved = resolvePlaybookPlaceholders(validate(playbookSchema, data, "playbook"), workspace);
  for (const [path, make] of generators) {
    Object.assign(path.reduce((parent, key) => parent[key] as JsonObject, resolved as JsonObject), { make });
  }
  return resolved;
}

function throwEmptyResult(): never {
  throw new Error("it returned nothing");
}

function validateGeneratedTurn(result: unknown): Turn {
  const turn = typeof result === "string" ? { content: result } : result ?? throwEmptyResult();
  return parseCodePlaybook({ replies: [turn] }).replies![0];
}
