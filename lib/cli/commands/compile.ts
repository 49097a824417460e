import { isJsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { assertValidSource, createIssueDiagnostic, validateSource } from "../../config/schema/validate.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { compileRules, NO_SEQUENCES } from "../../mocks/formats/compile_rules.ts";
import { findUnsatisfiableMatchers } from "../../mocks/formats/unsatisfiable_matchers.ts";
import { compilableSchema } from "../../mocks/formats/declaration_schema.ts";
import { parseMockDeclarations } from "../../mocks/formats/parse_mocks.ts";
import { readText } from "../../platform/files.ts";
import { createCaseSchema } from "../../case/case_schema.ts";
import { detectFileKind } from "../../case/file_kind.ts";
import type { Command } from "../command.ts";
import { print, warn } from "../output.ts";

export const command: Command = {
  help: `Usage: understudy --mocks FILE

Validates a mocks file or a case file, and prints its ruleset as JSON for oneharness or for hook --rules.
Prints null if the file has only spies.`,
  options: { mocks: "value" },
  operands: [0, 0, ""],

  run(args) {
    const path = args.getValue("mocks")!;
    const source = parseYaml(readText(path), path);
    const basePath = isJsonObject(source.root.value) ? ["mocks"] : [];
    const decls = detectFileKind(source).kind === "mocks"
      ? parseMockDeclarations(source, compilableSchema)
      : validateSource(createCaseSchema(compilableSchema), source).mocks ?? [];
    assertValidSource(
      source,
      decls.flatMap(({ stub }, i) =>
        Array.isArray(stub)
          ? { code: "unsupported_in_ruleset", path: [...basePath, i, "stub"], message: NO_SEQUENCES }
          : []
      ),
    );
    // Only warnings: skilltest accepts these matchers, and a ruleset searches the raw event, which may not be JSON.
    for (const issue of findUnsatisfiableMatchers(decls, basePath)) warn(createIssueDiagnostic(source, issue).message);
    print(toJson(compileRules(decls)));
    return 0;
  },
};
