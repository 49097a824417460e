import { InputError } from "../core/input_error.ts";
import { mergeCatalogs, type ToolCatalog } from "../mocks/evals/unknown_names.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { quote } from "../util/text.ts";
import type { AgentAdapter, Harness } from "./agent.ts";
import { claudeCode } from "./claude_code/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { copilot } from "./copilot/adapter.ts";
import { crush } from "./crush/harness.ts";
import { cursor } from "./cursor/harness.ts";
import { gemini } from "./gemini/adapter.ts";
import { goose } from "./goose/harness.ts";
import { opencode } from "./opencode/adapter.ts";
import { pi } from "./pi/adapter.ts";
import { qwen } from "./qwen/adapter.ts";
import { listToolFields } from "./tool_profile.ts";

/** The agents that `hook` supports. */
export const HARNESSES: readonly Harness[] = [
  claudeCode,
  codex,
  gemini,
  opencode,
  crush,
  cursor,
  goose,
  qwen,
  copilot,
  pi,
];

/** The agents that `run` supports. */
export const AGENTS: readonly AgentAdapter[] = HARNESSES.filter((harness): harness is AgentAdapter =>
  "createLaunch" in harness
);

/** Finds `name` in `HARNESSES`, or throws an `InputError`. */
export function findHarness(name: string): Harness {
  return findByName(HARNESSES, "harness", name);
}

/** Finds `name` in `AGENTS`, or throws an `InputError`. */
export function findAgent(name: string): AgentAdapter {
  return findByName(AGENTS, "agent", name);
}

function findByName<T extends Harness>(harnesses: readonly T[], kind: string, name: string): T {
  const found = harnesses.find((harness) => harness.name === name);
  if (found) return found;
  const message = `unknown ${kind} ${quote(name)}: ${formatSuggestion(name, harnesses.map(({ name }) => name))}`;
  throw new InputError({ code: "unknown_agent", message });
}

/** The built-in tools of `harnesses`. */
export function getKnownTools(harnesses: readonly Harness[] = HARNESSES): ToolCatalog {
  return mergeCatalogs(harnesses.map(({ tools }) => listToolFields(tools)));
}
