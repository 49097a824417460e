import { InputError } from "../../core/input_error.ts";
import { validateSource } from "../../config/schema/validate.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import type { Playbook } from "./playbook.ts";
import { playbookSchema } from "./playbook_schema.ts";

/**
 * Parses a playbook in YAML or JSON. Each diagnostic of the `InputError` that it throws has its location in `file`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { parsePlaybook } from "@understudy/understudy/mock-llm";
 *
 * assert.deepEqual(parsePlaybook("replies: [{ content: Hi. }]"), { replies: [{ content: "Hi." }] });
 * assert.throws(() => parsePlaybook("replies: [{ text: Hi. }]"), /unknown key "text": did you mean "content"/);
 * ```
 */
export function parsePlaybook(text: string, file = "playbook"): Playbook {
  const source = parseYaml(text, file);
  if (source.root.value === undefined) {
    throw new InputError({
      code: "empty_file",
      message: `${file}: is empty: a playbook has replies, sequence, turns or match`,
    });
  }
  return validateSource(playbookSchema, source);
}
