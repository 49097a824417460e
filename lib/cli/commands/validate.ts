import type { AgentAdapter } from "../../agents/agent.ts";
import { findAgent } from "../../agents/registry.ts";
import { mapCollectingErrors } from "../../core/map_collecting_errors.ts";
import { InputError } from "../../core/input_error.ts";
import { assertValidSource, validateSource, type ValidationIssue } from "../../config/schema/validate.ts";
import { formatCount, stripControlCharacters } from "../../util/text.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { playbookSchema } from "../../llm/playbook/playbook_schema.ts";
import { parseFake } from "../../mcp/fake/load_fake.ts";
import { rulesetSchema } from "../../mocks/formats/ruleset_schema.ts";
import { readText } from "../../platform/files.ts";
import { isDefaultsFile, loadDefaults } from "../../case/defaults.ts";
import { detectFileKind } from "../../case/file_kind.ts";
import { loadCase } from "../../case/load_case.ts";
import { loadMachine } from "../../case/load_machine.ts";
import type { MachineSettings } from "../../case/machine_settings.ts";
import { readMocks } from "../../case/mocks_file.ts";
import type { ParsedCase } from "../../case/parse_case.ts";
import { Suite } from "../../case/suite.ts";
import type { Command } from "../command.ts";
import { print } from "../output.ts";
import { countCalls } from "../spy_file.ts";

export const command: Command = {
  help: `Usage: understudy validate FILE... [--mocks FILE]

Checks mocks files, rulesets, playbooks, MCP files, cases, understudy.yaml and spy logs (.jsonl).
It runs nothing.

  --mocks FILE  declarations that come before each case's own`,
  options: { mocks: "value" },
  operands: [1, Infinity, "FILE"],

  async run(args) {
    const suite = new Suite(args.getValue("mocks"));
    await mapCollectingErrors(
      args.operands,
      async (path) => print(stripControlCharacters(`${path}: valid ${await validateFile(path, suite)}`)),
    );
    return 0;
  },
};

/** Validates the file at `path` as its detected kind, and returns a description of that kind. */
async function validateFile(path: string, suite: Suite): Promise<string> {
  if (isDefaultsFile(path)) return await validateDefaults(path), "defaults";
  if (/\.jsonl$/i.test(path)) return `spy log, ${formatCount(countCalls(path), "call")}`;
  const source = parseYaml(readText(path), path);
  if (source.root.value === undefined) throw new InputError({ code: "empty_file", message: `${path}: is empty` });
  const { kind } = detectFileKind(source);
  switch (kind) {
    case "mocks":
      return `mocks file, ${formatCount(readMocks(source).length, "declaration")}`;
    case "mcp":
      return `MCP file, ${formatCount(Object.keys((await parseFake(source)).tools ?? {}).length, "tool")}`;
    case "playbook":
    case "ruleset":
      validateSource<unknown>(kind === "playbook" ? playbookSchema : rulesetSchema, source);
      return kind;
    default:
      await validateCase(suite.parse(source));
      return "case";
  }
}

async function validateDefaults(path: string): Promise<void> {
  const data = loadDefaults(path);
  await mapCollectingErrors(listAgentSelections(data), async (agents) => {
    const issues: ValidationIssue[] = [];
    await loadMachine({ source: data.source, data }, true, agents, issues);
    assertValidSource(data.source, issues);
  });
}

async function validateCase(parsed: ParsedCase): Promise<void> {
  await mapCollectingErrors(listAgentSelections(parsed.data), (agent) => loadCase(parsed, "validate", agent));
}

/** No agent, and then each agent that a file names in `agents`, or else in `managed_settings`. */
function listAgentSelections(
  { agents, managed_settings: policies = {} }: MachineSettings & { agents?: string[] },
): (AgentAdapter | undefined)[] {
  const names = agents ?? (typeof policies === "string" ? [] : Object.keys(policies));
  return [undefined, ...names.map((name) => findAgent(name))];
}
