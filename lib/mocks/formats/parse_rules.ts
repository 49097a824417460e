import { InputError } from "../../core/input_error.ts";
import { validateSource } from "../../config/schema/validate.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import type { Ruleset } from "./ruleset.ts";
import { rulesetSchema } from "./ruleset_schema.ts";

/** Reads a ruleset in JSON or YAML. */
export function parseRules(text: string, file: string): Ruleset {
  const source = parseYaml(text, file);
  if (source.root.value == null) {
    throw new InputError({
      code: "empty_file",
      message: `${file}: holds no ruleset: to only record calls, leave --rules out`,
    });
  }
  return validateSource(rulesetSchema, source);
}
