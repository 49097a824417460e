import * as z from "zod/mini";
import type { Schema } from "../../config/schema/schema_parts.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import { playbookSchema } from "../../llm/playbook/playbook_schema.ts";
import { fakeSchema } from "../../mcp/fake/fake_schema.ts";
import { declarationsSchema } from "../../mocks/formats/declaration_schema.ts";
import { createCaseSchema } from "../../case/case_schema.ts";
import { defaultsSchema } from "../../case/defaults.ts";
import type { Command } from "../command.ts";
import { print } from "../output.ts";

const SCHEMAS = new Map<string, Schema>([
  ["mocks", declarationsSchema],
  ["playbook", playbookSchema],
  ["case", createCaseSchema(declarationsSchema)],
  ["mcp", fakeSchema],
  ["defaults", defaultsSchema],
]);

export const command: Command = {
  help: `Usage: understudy schema ${[...SCHEMAS.keys()].join("|")}

Prints the JSON Schema of a kind of file, for completion in editors.`,
  options: {},
  operands: [1, 1, "the kind of file"],

  run({ operands: [kind] }) {
    const schema = SCHEMAS.get(kind) ??
      throwUsageError(`unknown kind ${quote(kind)}: ${formatSuggestion(kind, [...SCHEMAS.keys()])}`);
    print(
      JSON.stringify(
        { title: `Understudy ${kind}`, ...z.toJSONSchema(schema, { target: "draft-7", reused: "ref" }) },
        null,
        2,
      ),
    );
    return 0;
  },
};
