import * as z from "zod/mini";
import { getToolKinds, isSearchTool, OPERATION_FIELDS } from "../../core/operations.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { findUnknownPlaceholder, WORKSPACE_PLACEHOLDER } from "../../config/placeholders.ts";
import {
  createPatternSchema,
  createSubstringSchema,
  fieldsSchema,
  predicateSchema,
} from "../../config/schema/predicate_schema.ts";
import { bindSchema } from "../../config/schema/bind_schema.ts";
import {
  createCheck,
  createObjectCheck,
  createTextCheck,
  getPresentKeys,
  jsonObjectSchema,
  NO_VALUE,
  nonEmptyTextSchema,
  type ReportIssue,
  type Schema,
  textSchema,
} from "../../config/schema/schema_parts.ts";
import { quote } from "../../util/text.ts";
import { ACTIONS, getMockName, isMock, type MockDecl, type MockMatch } from "../engine/declarations.ts";
import { checkPatternControls, checkSubstringControls, checkToolName } from "./unsatisfiable_matchers.ts";
import { checkMatchPredicates } from "./impossible_predicates.ts";
import { checkOutputLength } from "./stub_command.ts";
import { checkToolStubs, commandShape, listStubs, stubsSchema } from "./stub_schema.ts";

/** Rejects a matcher that has none of `keys`, and so would match every call. */
export function requireAnyCriterion(keys: readonly string[]): z.core.$ZodCheck<unknown> {
  return createObjectCheck((match, report) => {
    const criteria = getPresentKeys(match, keys).filter((key) =>
      !isJsonObject(match[key]) || Object.keys(match[key]).length > 0
    );
    if (criteria.length === 0) report(`has no criterion: give at least one of ${keys.join(", ")}`);
  }, "empty_matcher");
}

function createMessageCheck(findIssue: (value: string) => string | undefined, code: string): z.core.$ZodCheck<unknown> {
  return createTextCheck((value, report) => {
    const issue = findIssue(value);
    if (issue) report(issue);
  }, code);
}

/** The shell never looks these up on PATH. */
const SHELL_BUILTINS =
  "alias cd command echo eval exec exit export false kill printf pwd read set source test time trap true type umask unset wait"
    .split(" ");

const program = nonEmptyTextSchema.check(createMessageCheck((name) => {
  if (/\s/.test(name)) return "is one program's name: match the rest with args";
  const fileName = /\/(\w[\w.+@-]*)$/.exec(name)?.[1];
  if (fileName) return `is a file's name without its directory: write "${fileName}", which covers every path to it`;
  if (!/^\w[\w.+@-]*$/.test(name)) return "is one program's name, with no directory, list or wildcard";
  if (SHELL_BUILTINS.includes(name)) {
    return "is built into the shell, which starts no program for it: match it with contains";
  }
}, "invalid_program_name"));

const callShape = {
  tool: z.nullish(nonEmptyTextSchema),
  contains: z.nullish(createSubstringSchema(textSchema)),
  pattern: z.nullish(createPatternSchema(textSchema)),
  input: z.optional(fieldsSchema),
  path: z.optional(predicateSchema),
  name: z.optional(predicateSchema),
};

/** A stub in a ruleset. */
export const ruleStubSchema = z.strictObject({
  ...commandShape,
  output: commandShape.output.check(createMessageCheck(checkOutputLength, "limit_exceeded")),
});

/** The map form of a deny. */
export const denyMapSchema = z.strictObject({ message: z.string() });

/** A `MockMatch`. */
export const matchSchema: Schema<MockMatch> = bindSchema<MockMatch>()(
  z.strictObject({
    ...callShape,
    program: z.optional(program),
    args: z.optional(predicateSchema),
    from: z.optional(z.enum(["tool", "hook"])),
  }).check(
    requireAnyCriterion([...Object.keys(callShape), "program"]),
    createObjectCheck((match, report) => {
      if (match.program === undefined) {
        for (const key of getPresentKeys(match, ["args", "from"])) report("needs program beside it", key);
        const tool = typeof match.tool === "string" ? match.tool : undefined;
        const fields = getToolKinds(tool ?? "").flatMap((kind) => OPERATION_FIELDS[kind]);
        if (match.path != null && tool !== undefined && !fields.includes("path") && !isSearchTool(tool)) {
          report(`needs the tool read, write or edit: for a field of ${tool}, use input: { path: … }`, "path");
        }
        if (match.name != null && !fields.includes("name")) {
          report(
            "needs the tool skill or subagent: a mock's own name goes beside match, and a field under input",
            "name",
          );
        }
        return;
      }
      for (const key of getPresentKeys(match, Object.keys(callShape))) {
        report("cannot stand beside program: use args", key);
      }
    }, "conflicting_keys"),
  ),
);

const declarationSchema = bindSchema<MockDecl>()(
  z.strictObject({
    name: z.nullish(nonEmptyTextSchema),
    match: matchSchema,
    stub: z.nullish(stubsSchema),
    deny: z.nullish(z.union([z.string(), denyMapSchema])),
    rewrite: z.nullish(jsonObjectSchema),
  }).check(createObjectCheck((decl, report) => {
    const actions = getPresentKeys(decl, ACTIONS);
    if (actions.length > 1) report(`has ${actions.join(" and ")}: a mock takes one action`);
    if (!isJsonObject(decl.match) || decl.match.program === undefined) checkToolStubs(decl, report);
    else if (decl.rewrite != null) report("a program can be stubbed or denied, and not rewritten", "rewrite");
  }, "invalid_action")),
);

/** Creates a check that runs on each declaration in a list, even if it is otherwise invalid. */
function createDeclarationCheck(
  check: (decl: JsonObject, match: JsonObject, report: ReportIssue) => void,
  code: string,
): z.core.$ZodCheck<unknown> {
  return createCheck(Array.isArray, (decls, report) => {
    for (const [i, decl] of decls.entries()) {
      if (isJsonObject(decl)) {
        check(decl, isJsonObject(decl.match) ? decl.match : {}, (reason, ...path) => report(reason, i, ...path));
      }
    }
  }, code);
}

const uniqueNames = createCheck(Array.isArray, (decls, report) => {
  const names = new Set<string>();
  decls.forEach((decl, i) => {
    const name = isJsonObject(decl) && getMockName(decl, i);
    if (typeof name !== "string") return;
    if (names.has(name)) report(`duplicate name ${quote(name)}`, i, "name");
    names.add(name);
  });
}, "duplicate_name");

/** Rejects mistakes that skilltest accepts, and that would let the targeted call run. */
const noIneffectiveMocks = createDeclarationCheck((decl, { tool }, report) => {
  const issue = typeof tool === "string" && checkToolName(tool);
  if (issue) report(issue, "match", "tool");
  const match = z.safeParse(matchSchema, decl.match);
  for (const [message, ...path] of match.success ? checkMatchPredicates(match.data) : []) {
    report(message, "match", ...path);
  }
  const unknownPlaceholder = findUnknownPlaceholder(collectStrings(decl).join("\n"));
  if (unknownPlaceholder) report(`holds ${unknownPlaceholder}: the only placeholder here is ${WORKSPACE_PLACEHOLDER}`);
  if (!isMock(decl)) {
    for (const key of ACTIONS) if (key in decl) report(NO_VALUE, key);
  }
}, "ineffective_mock");

const noPrograms = createDeclarationCheck((_, { program }, report) => {
  if (program !== undefined) report("a program mock works only under understudy run", "match", "program");
}, "requires_run");

const fitsRuleset = createDeclarationCheck((decl, match, report) => {
  const { contains, pattern } = match;
  for (const key of isMock(decl) ? getPresentKeys(match, ["path", "name"]) : []) {
    report("has no place in a ruleset: use input with the agent's own field, or hook --mocks", "match", key);
  }
  if (isMock(decl) && String(match.tool).toLowerCase() === "subagent") {
    report(
      "is compared whole in a ruleset: give the agent's own name for the tool, or use hook --mocks",
      "match",
      "tool",
    );
  }
  const reportIfPresent = (issue: string | false | undefined, ...path: PropertyKey[]): unknown =>
    issue && report(issue, ...path);
  reportIfPresent(typeof contains === "string" && checkSubstringControls(contains), "match", "contains");
  reportIfPresent(typeof pattern === "string" && checkPatternControls(pattern), "match", "pattern");
  for (const [spec, ...path] of listStubs(decl)) {
    for (const key of isJsonObject(spec) ? getPresentKeys(spec, ["file", "content", "delay_ms"]) : []) {
      report("has no place in a ruleset: use hook --mocks, run or wrapTools", ...path, key);
    }
    const text = isJsonObject(spec) ? spec.output ?? spec.error ?? JSON.stringify(spec.json) : spec;
    reportIfPresent(typeof text === "string" && checkOutputLength(text), ...path);
  }
}, "unsupported_in_ruleset");

const list = z.array(declarationSchema).check(uniqueNames);

/** A list of `MockDecl`, for `run`. */
export const declarationsSchema: Schema<MockDecl[]> = list.check(noIneffectiveMocks);

/** A list without program mocks, for everything except `run`. */
export const callDeclarationsSchema: Schema<MockDecl[]> = list.check(noIneffectiveMocks, noPrograms);

/** A list to compile to a ruleset. It accepts what skilltest accepts. */
export const compilableSchema: Schema<MockDecl[]> = list.check(noPrograms, fitsRuleset);
