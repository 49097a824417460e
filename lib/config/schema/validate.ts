import type * as z from "zod/mini";
import type { Diagnostic } from "../../core/diagnostic.ts";
import { InputError } from "../../core/input_error.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import type { Path, Source, SourceNode } from "../yaml/source.ts";
import { describeIssue, describeUnknownKey } from "./describe_issue.ts";
import { NO_VALUE, type Schema, UNQUOTED_SCALAR } from "./schema_parts.ts";

/** A problem with the value at `path`. */
export interface ValidationIssue {
  /** The `code` of the resulting `Diagnostic`. */
  code: string;
  path: Path;
  message: string;
  /** The key below `path` that the diagnostic's location points to. */
  key?: string;
}

const MAX_ISSUES = 100;

/** Keys whose values are arbitrary JSON, in which an empty value is an ordinary null. */
const FREE_FORM_KEYS = new Set(["rewrite", "arguments", "content", "json", "native"]);

/** Validates data from code against `schema` and returns it. Each message starts with `label`. */
export function validate<T>(schema: Schema<T>, data: unknown, label?: string): T {
  assertValidData(data, findSchemaIssues(schema, data).filter(({ code }) => code !== UNQUOTED_SCALAR), label);
  return data as T;
}

/** Throws an `InputError` if there are `issues` in data from code. */
export function assertValidData(data: unknown, issues: ValidationIssue[], label?: string): void {
  assertNoIssues(issues, (issue) => ({
    code: issue.code,
    message: [label, describeWithPath(issue, data)].filter(Boolean).join(": "),
  }));
}

/** Validates a parsed file against `schema` and returns its data. `findMoreIssues` adds checks outside the schema. */
export function validateSource<T>(
  schema: Schema<T>,
  source: Source,
  findMoreIssues?: (data: unknown) => ValidationIssue[],
): T {
  const data = source.root.value;
  let issues = findSchemaIssues(schema, data);
  const hints = issues.filter(({ code }) => code === UNQUOTED_SCALAR);
  for (const { path } of hints) restoreSourceText(source, path);
  if (hints.length > 0) issues = findSchemaIssues(schema, data).filter(({ code }) => code !== UNQUOTED_SCALAR);
  issues = issues.concat(findMoreIssues?.(data) ?? []);
  const reported = new Set(issues.map((issue) => getFullPath(issue).join("\0")));
  const emptyValues = findEmptyValues(source.root, []).filter(({ path }) => !reported.has(path.join("\0")));
  assertValidSource(source, [...issues, ...emptyValues]);
  return data as T;
}

/** Throws an `InputError` if there are `issues` in a file, sorted by position. */
export function assertValidSource(source: Source, issues: ValidationIssue[]): void {
  issues.sort((a, b) => getOffset(source, a) - getOffset(source, b));
  assertNoIssues(issues, (issue) => createIssueDiagnostic(source, issue));
}

/** Converts an issue in a file to a diagnostic. Its message is `file:line:column: path: cause`. */
export function createIssueDiagnostic(source: Source, issue: ValidationIssue): Diagnostic {
  const description = describeWithPath(issue, source.root.value);
  return source.createDiagnostic(issue.code, description, getOffset(source, issue));
}

function assertNoIssues(issues: ValidationIssue[], toDiagnostic: (issue: ValidationIssue) => Diagnostic): void {
  if (issues.length === 0) return;
  const diagnostics = issues.slice(0, MAX_ISSUES).map(toDiagnostic);
  const omitted = issues.length - MAX_ISSUES;
  if (omitted > 0) diagnostics.push({ code: "too_many_issues", message: `… and ${omitted} more faults` });
  throw new InputError(diagnostics);
}

function getFullPath({ path, key }: ValidationIssue): Path {
  return key === undefined ? path : [...path, key];
}

function getOffset(source: Source, issue: ValidationIssue): number {
  return source.getNodes(getFullPath(issue)).pop()!.offset;
}

function findSchemaIssues(schema: Schema, data: unknown): ValidationIssue[] {
  // Only a raw issue has its schema, so the valid keys are saved under its `keys` array, which the final issue shares.
  const validKeys = new Map<string[], string[]>();
  const error = (issue: z.core.$ZodRawIssue): string => {
    if (issue.code === "unrecognized_keys") {
      validKeys.set(issue.keys, Object.keys((issue.inst as z.ZodMiniObject).shape));
    }
    return describeIssue(issue);
  };
  const flattenIssues = (issues: readonly z.core.$ZodIssue[], basePath: Path): ValidationIssue[] =>
    issues.flatMap((issue) => {
      const path = [...basePath, ...issue.path];
      if (issue.code === "unrecognized_keys") {
        const valid = validKeys.get(issue.keys)!;
        return issue.keys.map((key) => ({ code: "unknown_key", path, message: describeUnknownKey(key, valid), key }));
      }
      // The members of our unions differ in type, so the intended member is the one that has the value's type.
      const intended = issue.code === "invalid_union" &&
        issue.errors.find((member) => !member.some(({ path, code }) => path.length === 0 && code === "invalid_type"));
      if (intended) return flattenIssues(intended, path);
      return [{
        code: issue.code === "custom" ? issue.params?.code ?? "invalid_value" : issue.code,
        path,
        message: issue.message,
      }];
    });
  return flattenIssues(schema.safeParse(data, { error }).error?.issues ?? [], []);
}

/** Replaces the unquoted number or boolean at `path` with its source text. */
function restoreSourceText(source: Source, path: Path): void {
  const [parent, node] = source.getNodes(path).slice(-2);
  if (node?.rawText !== undefined) (parent.value as JsonObject)[String(path.at(-1))] = node.rawText;
}

/** Finds keys without a value. Read as null, an unfinished `deny:` would turn a mock into a spy. */
function findEmptyValues(node: SourceNode, path: Path, issues: ValidationIssue[] = []): ValidationIssue[] {
  for (const [key, child] of node.children ?? []) {
    if (child.rawText === "" && path.length > 0) {
      issues.push({ code: "missing_value", path: [...path, key], message: NO_VALUE });
    } else if (child.children && !FREE_FORM_KEYS.has(key)) {
      findEmptyValues(child, [...path, Array.isArray(node.value) ? Number(key) : key], issues);
    }
  }
  return issues;
}

/** Joins the enclosing mock or eval, the path inside it, and the cause. */
function describeWithPath({ path, message }: ValidationIssue, data: unknown): string {
  let owner = "";
  let innerPath = "";
  let value = data;
  for (const key of path) {
    value = (value as JsonObject | null | undefined)?.[String(key)];
    const kind = typeof key === "number" && !owner &&
      (innerPath === "evals" ? "eval" : /^(mocks)?$/.test(innerPath) && "mock");
    if (kind) {
      owner = isJsonObject(value) && typeof value.name === "string" && value.name
        ? `${kind} ${quote(value.name)}`
        : `${kind}s[${String(key)}]`;
      innerPath = "";
    } else innerPath += typeof key === "number" ? `[${key}]` : `${innerPath && "."}${String(key)}`;
  }
  return [owner, innerPath, message].filter(Boolean).join(": ");
}
