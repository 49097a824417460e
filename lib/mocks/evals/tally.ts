import { getCommand } from "../../core/shell_tools.ts";
import { parseSimpleCommands } from "../../matching/simple_commands.ts";
import { formatCount, quote } from "../../util/text.ts";
import { getMatcher, type MockCall, type NamedMocks } from "../engine/declarations.ts";
import { createProgramTarget, matchesCall, matchesWhere, MatchTarget } from "../engine/matcher.ts";
import { createRecordFilter } from "../api/mock_set.ts";
import { findIntendedName, renameFields } from "../engine/name_matching.ts";
import { CallList } from "./describe_records.ts";
import { NearestMiss } from "./nearest_miss.ts";
import type { CallEval, EvalScore } from "./score_eval.ts";
import { isShadowing, isSpecialCase } from "./special_case.ts";

/** Accumulates the result of one eval over a sequence of calls. */
export interface Tally {
  add(record: MockCall): void;
  /** `nearestMiss` is set for a declaration that had no call. */
  score(): Omit<EvalScore, "details"> & { nearestMiss?: string };
}

/** Creates the tally for a valid eval. Throws an `InputError` if it names an unknown mock. */
export function createTally(set: NamedMocks, assertion: CallEval): Tally {
  if (assertion.type === "called_in_order") return createOrderTally(set, assertion.mocks);
  return assertion.type === "called" ? createCalledTally(set, assertion) : createNotCalledTally(set, assertion);
}

/** Identifies the calls of the declaration `name`, and tracks the nearest miss until it has one. */
function trackDeclaration(
  set: NamedMocks,
  name: string,
): { acceptRecord(record: MockCall): boolean; describeNearestMiss(): string | undefined } {
  const isOwnRecord = createRecordFilter(set, name);
  let nearest: NearestMiss | undefined = new NearestMiss(name, getMatcher(set, name));
  return {
    acceptRecord(record): boolean {
      const isOwnCall = isOwnRecord(record);
      if (isOwnCall) nearest = undefined;
      nearest?.add(record);
      return isOwnCall;
    },
    describeNearestMiss: () => nearest?.describe(),
  };
}

function createCalledTally(set: NamedMocks, { mock, where, times }: CallEval & { type: "called" }): Tally {
  const { acceptRecord, describeNearestMiss } = trackDeclaration(set, mock);
  const match = getMatcher(set, mock);
  let matchCount = 0;
  return {
    add: (record) => matchCount += Number(acceptRecord(record) && matchesWhere(match, new MatchTarget(record), where)),
    score() {
      const passed = times == null ? matchCount > 0 : matchCount === times;
      const expectation = passed ? "" : `, expected ${times == null ? "at least 1" : `exactly ${times}`}`;
      return {
        passed,
        count: matchCount,
        summary: formatCount(matchCount, "call") + expectation,
        nearestMiss: describeNearestMiss(),
      };
    },
  };
}

function createNotCalledTally(set: NamedMocks, { mock, where }: CallEval & { type: "not_called" }): Tally {
  const isOwnRecord = createRecordFilter(set, mock);
  const match = getMatcher(set, mock);
  const matchesAssertion = (call: MatchTarget): boolean => matchesCall(match, call, where);
  // An intercepted command never starts its programs, so they are parsed from its text.
  const matchesCallOrProgram = (call: MatchTarget): boolean =>
    match.program === undefined || call.program !== undefined
      ? matchesAssertion(call)
      : parseSimpleCommands(getCommand(call.input) ?? "").some(({ program, args }) =>
        matchesAssertion(createProgramTarget(program, args))
      );

  /** Explains why a call that is not attributed to `mock` is still an attempt at it, if it is. */
  function explainAttempt(record: MockCall, call: MatchTarget): string | undefined {
    const isRealHookUse = record.from === "hook" && record.action === "allow";
    if (isRealHookUse && !match.from && matchesAssertion(new MatchTarget({ ...record, from: undefined }))) {
      return "this mock covers only tools: mock it with from: hook, or allow it with from: tool. A hook really ran";
    }
    if (match.program !== undefined && (record.mock === null || match.from === "hook" && !record.from)) {
      return undefined;
    }
    if (matchesCallOrProgram(call)) {
      if (record.mock === null) {
        if (record.action === "allow") return "the hook ran without this mock and let through";
        return record.rule === null ? "the hook could not apply the mocks, and blocked" : undefined;
      }
      const appliedMatcher = getMatcher(set, record.mock);
      const matchesApplied = (each: MatchTarget): boolean => matchesCall(appliedMatcher, each);
      // Loading rejects a mock that is shadowed by one of its own kind, so only a call mock can shadow a program mock here.
      const isSpecial = isSpecialCase(record, matchesApplied, matchesCallOrProgram) &&
        !(match.program !== undefined && record.program === undefined &&
          isShadowing(record, matchesApplied, matchesCallOrProgram));
      return isSpecial ? undefined : `\`${record.mock}\` comes first and won, but the agent did try`;
    }
    const [input, fields] = [renameFields(match.input, record.input), renameFields(where, record.input)];
    if (
      input === match.input && fields === where || !matchesCall({ ...match, input }, call, fields)
    ) {
      return undefined;
    }
    const unknownField = Object.keys({ ...match.input, ...where }).find((key) => !(key in { ...input, ...fields }))!;
    const intendedField = findIntendedName(unknownField, Object.keys(record.input as object))!;
    return `there is no field ${quote(unknownField)}: did you mean ${quote(intendedField)}? That would cover`;
  }

  const attempts = new CallList();
  let reason: string | undefined;
  let matchCount = 0;
  return {
    add(record): void {
      const call = new MatchTarget(record);
      if (isOwnRecord(record) && matchesWhere(match, call, where)) return void matchCount++;
      const explanation = matchCount === 0 && explainAttempt(record, call);
      if (explanation && explanation === (reason ??= explanation)) attempts.add(record);
    },
    score() {
      if (matchCount > 0) {
        return { passed: false, count: matchCount, summary: `${formatCount(matchCount, "call")}, expected none` };
      }
      return { passed: !reason, count: 0, summary: reason ? `${reason} ${attempts.describe()}` : "0 calls" };
    },
  };
}

function createOrderTally(set: NamedMocks, names: string[]): Tally {
  const trackers = new Map([...new Set(names)].map((name) => [name, trackDeclaration(set, name)]));
  let step = 0;
  return {
    add(record): void {
      const next = names[step];
      if (next !== undefined) {
        for (const [name, { acceptRecord }] of trackers) if (acceptRecord(record) && name === next) step++;
      }
    },
    score() {
      if (step === names.length) return { passed: true, count: step, summary: `${formatCount(step, "call")} in order` };
      const summary = `no call to \`${names[step]}\`${step > 0 ? ` after \`${names[step - 1]}\`` : ""}`;
      return { passed: false, count: step, summary, nearestMiss: trackers.get(names[step])!.describeNearestMiss() };
    },
  };
}
