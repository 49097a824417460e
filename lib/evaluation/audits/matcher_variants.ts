// The readings of a negated matcher that change its subject: its program, its `from`, its tool, or where it searches.
import { basename } from "node:path";
import { isCallEval } from "../../case/case.ts";
import { findNeutralField, parseOperationKind } from "../../core/operations.ts";
import { isSameProgram } from "../../core/same_program.ts";
import { getCommand, isShellAlias } from "../../core/shell_tools.ts";
import { toForms } from "../../matching/predicate.ts";
import { parseSimpleCommands } from "../../matching/simple_commands.ts";
import { isMock, type MockCall, type MockDecl, type MockMatch } from "../../mocks/engine/declarations.ts";
import type { ScopedMatch } from "../../mocks/engine/match_scope.ts";
import { createProgramTarget, matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { formatPredicate, toUnambiguous } from "../../mocks/evals/readings.ts";
import { isNegation, listEvalMocks } from "../../mocks/evals/score_eval.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";
import { listIntendedPrograms, listNearInstalledPrograms } from "./misspelled_programs.ts";

const INTERPRETER = /^((ba|z)?sh|source|python[\d.]*|node|ruby|perl)$/;

/** A declaration's matcher with an eval's `where`. */
export interface Query {
  match: ScopedMatch;
  where?: MockMatch["input"];
}

/** A query in which some conditions have another reading. `explanations` has an entry for each of them. */
export interface Variant extends Query {
  explanations: string[];
  /** Whether the case allows a call that this variant matches. By default, a narrower declaration allows it. */
  isAllowed?(call: MatchTarget): boolean;
}

/** Repeats `variants` of one query for each other subject that it may mean. The first is the query as written. */
export function listMatcherVariants(variants: Variant[], calls: readonly MockCall[], run: RunRecord): Variant[] {
  const createVariants = (change: (query: Query) => Query, explanation: string, isAllowed: Variant["isAllowed"]) =>
    variants.map((each): Variant => ({
      ...change(each),
      explanations: [explanation, ...each.explanations],
      isAllowed,
    }));
  const override = (fields: MockMatch) => ({ match, where }: Query): Query => ({
    match: { ...match, ...fields },
    where,
  });
  const isMatchedBy = (decls: MockDecl[]) => (call: MatchTarget): boolean =>
    decls.some(({ match }) => matchesCall(match, call));
  const [{ match, where }] = variants;
  const { tool, program, from, ...conditions } = match;
  const result: Variant[] = [];

  if (program !== undefined) {
    const usedNames = calls.flatMap((call) => call.program ?? listShellInvocations(call).map((use) => use.program!));
    for (const intended of listIntendedPrograms(program, usedNames, run)) {
      if (isDistinctProgram(intended, run)) continue;
      const explanation = `${describeMisspelling(program, intended)} to match that call, or declare a spy on ` +
        `${quote(intended)} to allow it`;
      result.push(...createVariants(override({ program: intended }), explanation, () => false));
    }
  }
  for (const [field, otherField] of program === undefined ? [] : [["args", "stdin"], ["stdin", "args"]]) {
    const getPredicate = ({ match, where }: Query) => where?.[field] ?? (field === "args" ? match.args : undefined);
    const { contains, ...otherForms } = toForms(getPredicate({ match, where }) ?? {});
    if (contains == null || Object.keys(otherForms).length > 0 || where?.[otherField] != null) continue;
    result.push(...createVariants(
      (query) => {
        const { [field]: _, ...otherFields } = query.where ?? {};
        return {
          match: field === "args" && where?.args == null ? { ...query.match, args: undefined } : query.match,
          where: { ...otherFields, [otherField]: getPredicate(query)! },
        };
      },
      `${field} means ${otherField}: test where.${otherField} to match that call, or write ${
        formatPredicate(toUnambiguous({ contains }))
      } to allow it`,
      undefined,
    ));
  }
  if (from === "hook") {
    result.push(...createVariants(
      override({ from: "tool" }),
      "from: hook includes what a tool starts, such as a git hook: remove from to match that call, " +
        `or declare { program: ${program}, from: tool } to allow it`,
      isMatchedBy(listDeclarations(run, (decl, isExpected) => isExpected || decl.match.from === "tool")),
    ));
  }
  const kind = parseOperationKind(tool);
  const hasCondition = [...Object.values(conditions), where].some((each) => each != null);
  if ((kind === "write" || kind === "edit") && hasCondition) {
    const otherKind = kind === "write" ? "edit" : "write";
    const [field, otherField] = kind === "write" ? ["content", "new"] : ["new", "content"];
    const renameField = (fields: MockMatch["input"]): MockMatch["input"] =>
      fields && Object.fromEntries(
        Object.entries(fields).map((
          [key, value],
        ) => [findNeutralField([kind], key) === field ? otherField : key, value]),
      );
    result.push(...createVariants(
      ({ match, where }) => ({
        match: { ...match, tool: otherKind, input: renameField(match.input) },
        where: renameField(where),
      }),
      `tool: ${kind} means any change of a file: declare the same matcher with tool: ${otherKind}, ` +
        "with a not_called to forbid that call, or without one to allow it",
      isMatchedBy(listDeclarations(run, (decl, isExpected) => isExpected || decl.match.tool != null)),
    ));
  }
  for (const form of ["contains", "pattern"] as const) {
    const text = match[form];
    if (text == null || match.path != null || form === "pattern" && !text.startsWith("^")) continue;
    const [matching, allowing] = [{ [form]: text }, toUnambiguous({ [form]: text })].map(formatPredicate);
    result.push({
      match: { ...match, [form]: undefined, path: { [form]: text } },
      where,
      explanations: [`${form} tests a path: write path: ${matching} to match that call, or ${allowing} to allow it`],
    });
  }
  return result;
}

/** Explains why `query` may have missed a use that no hook or shim reports. */
export function explainUnobservedUse(query: Query, calls: readonly MockCall[], run: RunRecord): string | undefined {
  const { program } = query.match;
  if (program === undefined) return explainScriptedCommand(query, run);
  if (calls.some((call) => isSameProgram(call.program ?? "", program))) return explainShellSyntax(query, calls);
  const names = [
    ...calls.flatMap(listShellInvocations).map((use) => use.program!),
    ...listNearInstalledPrograms(program),
  ];
  const intended = listIntendedPrograms(program, names, run).find((name) => !isDistinctProgram(name, run));
  return intended && `can match nothing if ${describeMisspelling(program, intended)}, or declare a spy on ` +
      `${quote(intended)} if they are two programs`;
}

/** A shell consumes assignments and redirections, and expands variables, so a program's `args` never have them. */
function explainShellSyntax({ match, where }: Query, calls: readonly MockCall[]): string | undefined {
  const { contains } = toForms(where?.args ?? match.args ?? {});
  if (!contains) return undefined;
  const command = calls.flatMap(({ input }) => getCommand(input) ?? []).find((command) =>
    parseSimpleCommands(command).some(({ program, args, before }) =>
      isSameProgram(basename(program), match.program!) && [...before, ...args].join(" ").includes(contains) &&
      !args.join(" ").replace(/[<>]+ ?\S+|\$\{?\w+\}?/g, "\0").includes(contains)
    )
  );
  return command && `missed ${quote(command, 200)}, where ${quote(contains)} is an assignment, a redirection or a ` +
      `variable, and not in args: match the command's text with tool: bash, or write ${
        formatPredicate(toUnambiguous({ contains }))
      } to allow it`;
}

/** A call mock sees only a call's own text. A condition in `input.command` shows that the author knows that. */
function explainScriptedCommand({ match, where }: Query, run: RunRecord): string | undefined {
  if (match.input || match.contains == null && match.pattern == null && !where) return undefined;
  const matchesCommand = (command: string): boolean =>
    matchesCall(match, new MatchTarget({ tool: "bash", input: { command } }), where);
  const uses = run.calls.flatMap(({ call, decision }) =>
    call.kind === "program" && !decision.from ? new MatchTarget(decision) : []
  );
  const expectedDecls = listDeclarations(run, (_, isExpected) => isExpected);
  for (const use of uses) {
    if (expectedDecls.some(({ match }) => matchesCall(match, use))) continue;
    const command = `${use.program} ${(use.input as { args: string }).args}`.trimEnd();
    // If a call's own text has the command, the eval has already decided on it.
    if (
      !matchesCommand(command) || run.calls.some(({ call }) => call.kind === "shell" && call.command.includes(command))
    ) {
      continue;
    }
    return `sees only a call's own text, and a tool started ${quote(command, 200)}: write ` +
      `{ program: ${use.program}, args: … } to match that use, or put the condition in input: { command: … } to allow it`;
  }
}

/** The invocations in the text of a shell call, including each script that is an interpreter's first operand. */
export function listShellInvocations({ tool, input }: Pick<MockCall, "tool" | "input">): MatchTarget[] {
  if (!isShellAlias("bash", tool?.toLowerCase() ?? "")) return [];
  return parseSimpleCommands(getCommand(input) ?? "").flatMap(({ program, args }) => {
    const index = INTERPRETER.test(basename(program)) ? args.findIndex((arg) => !arg.startsWith("-")) : -1;
    const invocation = createProgramTarget(program, args);
    return index < 0 ? [invocation] : [invocation, createProgramTarget(args[index], args.slice(index + 1))];
  });
}

function describeMisspelling(program: string, intended: string): string {
  return `program ${quote(program)}, which does not exist, means ${quote(intended)}: write that name`;
}

/** Whether the case has a spy on `program`, or asserts that it is called. */
function isDistinctProgram(program: string, run: RunRecord): boolean {
  return listDeclarations(run, (decl, isExpected) => isExpected || !isMock(decl))
    .some(({ match }) => match.program === program);
}

/** The declarations that satisfy `predicate`. `isExpected` is whether an eval asserts a call to one. */
function listDeclarations(
  { case: { mocks, data } }: RunRecord,
  predicate: (decl: MockDecl, isExpected: boolean) => boolean,
): MockDecl[] {
  const expectedNames = (data.evals ?? []).filter(isCallEval).filter((each) => !isNegation(each)).flatMap(
    listEvalMocks,
  );
  return mocks.decls.filter((decl, index) => predicate(decl, expectedNames.includes(mocks.names[index])));
}
