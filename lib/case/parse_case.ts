import { basename, extname } from "node:path";
import { InputError } from "../core/input_error.ts";
import { isJsonObject } from "../json/json_object.ts";
import { assertValidSource, validateSource, type ValidationIssue } from "../config/schema/validate.ts";
import type { Source } from "../config/yaml/source.ts";
import { getMatcher, getMockName, type MockDecl, type NamedMocks, nameMocks } from "../mocks/engine/declarations.ts";
import { describeUnknownMock } from "../mocks/api/mock_set.ts";
import { declarationsSchema } from "../mocks/formats/declaration_schema.ts";
import { checkWherePredicates } from "../mocks/formats/impossible_predicates.ts";
import { findShadowedMocks } from "../mocks/formats/shadowed_mocks.ts";
import type { Case } from "./case.ts";
import { createCaseSchema } from "./case_schema.ts";
import { type MachineLayer, restoreHomeTilde } from "./machine_settings.ts";

const RUN_CASE_SCHEMA = createCaseSchema(declarationsSchema);

/** A valid case. `set` has the shared mocks, then the case's own. */
export interface ParsedCase {
  source: Source;
  data: Case;
  mocks: NamedMocks;
  /** The settings of its `understudy.yaml`. */
  inherited?: MachineLayer;
}

/** Validates a case, and the names in its evals against its mocks and the `shared` ones. */
export function parseCase(source: Source, shared: readonly MockDecl[], schema = RUN_CASE_SCHEMA): ParsedCase {
  if (source.root.value === undefined) {
    throw new InputError({
      code: "empty_file",
      message: `${source.file}: is empty: a case has steps, or input, llm and evals`,
    });
  }
  restoreHomeTilde(source);
  const data = validateSource(schema, source, (data) => findNameIssues(data, shared));
  const mocks = nameMocks([...shared, ...data.mocks ?? []]);
  assertValidSource(source, [
    ...findShadowedMocks(shared, data.mocks ?? [], ["mocks"]),
    ...findWhereIssues(data, mocks),
  ]);
  return { source, data, mocks };
}

function findWhereIssues({ evals }: Case, mocks: NamedMocks): ValidationIssue[] {
  return (evals ?? []).flatMap((config, index) =>
    config.type === "called" || config.type === "not_called"
      ? checkWherePredicates(getMatcher(mocks, config.mock), config.where)
        .map(([message, ...path]) => ({ code: "ineffective_eval", path: ["evals", index, "where", ...path], message }))
      : []
  );
}

/** Finds unknown and duplicate mock names in `data`, which may be otherwise invalid. */
function findNameIssues(data: unknown, shared: readonly MockDecl[]): ValidationIssue[] {
  if (!isJsonObject(data)) return [];
  const toObjects = (value: unknown): Record<string, unknown>[] =>
    Array.isArray(value) ? value.map((item) => isJsonObject(item) ? item : {}) : [];
  const names = [...shared, ...toObjects(data.mocks)].map(getMockName).map((name) =>
    typeof name === "string" ? name : "?"
  );
  const knownNames = new Set(names);
  const sharedNames = new Set(names.slice(0, shared.length));
  const duplicates = names.slice(shared.length).flatMap((name, i) =>
    sharedNames.has(name)
      ? [{
        code: "duplicate_name",
        path: ["mocks", i],
        message: "duplicate name: --mocks declares it too, or understudy.yaml does",
      }]
      : []
  );
  return [
    ...duplicates,
    ...toObjects(data.evals).flatMap(({ mock, mocks }, i) => {
      const references = Array.isArray(mocks) ? mocks.map((name, j) => [name, "mocks", j]) : [[mock, "mock"]];
      return references.flatMap(([name, ...path]) =>
        typeof name === "string" && !knownNames.has(name)
          ? [{ code: "unknown_mock", path: ["evals", i, ...path], message: describeUnknownMock(name, names) }]
          : []
      );
    }),
  ];
}

/** The case's `name`, or else its file's base name. The case need not be valid. */
export function getCaseName({ file, root: { value } }: Source): string {
  return String(isJsonObject(value) && value.name || basename(file, extname(file)));
}
