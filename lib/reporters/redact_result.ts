import { mapStrings } from "../json/map_strings.ts";
import type { CaseResult } from "./case_result.ts";
import type { Redactor } from "./redactor.ts";

/** `true` exempts a field from redaction. A nested table describes an object of ours, or each item of a list. */
interface Exemptions {
  [field: string]: true | Exemptions;
}

const CHECK_EXEMPTIONS: Exemptions = { code: true, status: true };
const CALL_EXEMPTIONS: Exemptions = { action: true, outcome: true, blocked_by: true };

/** The fields that programs read: enumerations and paths. `attachments` are already redacted. */
const RESULT_EXEMPTIONS: Exemptions = {
  ...{ status: true, agent: true, file: true, kept: true, attachments: true },
  problems: CHECK_EXEMPTIONS,
  evals: CHECK_EXEMPTIONS,
  components: { kind: true, file: true, scope: true, status: true },
  calls: CALL_EXEMPTIONS,
  timeline: { kind: true, status: true, call: CALL_EXEMPTIONS },
};

/** Redacts every string in `result` that is not exempt, and every key inside data such as a call's input. */
export function redactResult(result: CaseResult, { redact }: Redactor): CaseResult {
  function redactValue(value: unknown, exemptions?: true | Exemptions): unknown {
    if (exemptions === true) return value;
    if (!exemptions || typeof value !== "object" || value === null) return mapStrings(value, redact, redact);
    if (Array.isArray(value)) return value.map((item) => redactValue(item, exemptions));
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, redactValue(field, exemptions[key])]));
  }
  return redactValue(result, RESULT_EXEMPTIONS) as CaseResult;
}
