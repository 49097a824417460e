import * as z from "zod/mini";
import { isJsonObject } from "../../json/json_object.ts";
import type { Schema } from "../../config/schema/schema_parts.ts";
import { validateSource } from "../../config/schema/validate.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import type { Source } from "../../config/yaml/source.ts";
import type { MockDecl } from "../engine/declarations.ts";
import { declarationsSchema } from "./declaration_schema.ts";

/** The keys of a case file other than `mocks`. `lib/case` validates their values. */
export const CASE_KEYS = [
  "$schema",
  "name",
  "input",
  "skill",
  "user",
  "spy",
  "workspace",
  "env",
  "sandbox",
  "setup",
  "home",
  "managed_settings",
  "untested",
  "agents",
  "steps",
  "llm",
  "plugins",
  "mcp",
  "args",
  "exit_code",
  "evals",
] as const;

/**
 * Parses the declarations of a mocks file or a case file, in YAML or JSON.
 * @throws {InputError} With the position in `file` of each issue.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { parseMocks } from "@understudy/understudy";
 *
 * assert.deepEqual(parseMocks("- match: { tool: bash }"), [{ match: { tool: "bash" } }]);
 * assert.throws(() => parseMocks("- name: push\n  match: { tool: bash }\n  stubb: ok", "mocks.yaml"), {
 *   message: 'mocks.yaml:3:3: mock "push": unknown key "stubb": did you mean "stub"?',
 * });
 * ```
 */
export function parseMocks(text: string, file = "mocks"): MockDecl[] {
  return parseMockDeclarations(parseYaml(text, file));
}

/** The declarations of a parsed mocks file or case file. */
export function parseMockDeclarations(source: Source, listSchema: Schema<MockDecl[]> = declarationsSchema): MockDecl[] {
  if (!isJsonObject(source.root.value)) return validateSource(z.optional(listSchema), source) ?? [];
  const otherKeys = Object.fromEntries(CASE_KEYS.map((key) => [key, z.optional(z.unknown())]));
  return validateSource(z.strictObject({ mocks: z.nullish(listSchema), ...otherKeys }), source).mocks ??
    [];
}
