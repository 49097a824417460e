import type { FieldPredicate, PredicateForms } from "../matching/predicate.ts";
import type { Playbook } from "../llm/playbook/playbook.ts";
import type { McpFake } from "../mcp/fake/fake.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import type { CallEval } from "../mocks/evals/score_eval.ts";
import type { MachineSettings } from "./machine_settings.ts";
import type { PluginReference } from "./plugins/plugin_reference.ts";
import type { Step } from "./step.ts";

/** An eval that needs a run, and not only a spy log. */
export type RunEval =
  & PredicateForms
  & { name?: string }
  & ({ type: "model_saw" } | { type: "model_never_saw" } | { type: "output" } | {
    type: "hook_ran";
    event: string;
    command?: FieldPredicate;
    times?: number;
  } | {
    type: "file";
    path: string;
    exists?: boolean;
  });

/** One of skilltest's evals that need a judging model. */
export type JudgedEval =
  & { criterion: string; name?: string }
  & (
    | { type: "boolean"; expected?: boolean }
    | { type: "numeric"; min: number; max: number; threshold: number; comparator?: typeof COMPARATORS[number] }
  );

/** How a numeric eval's score is compared with its threshold. */
export const COMPARATORS = ["gte", "gt", "lte", "lt", ">=", ">", "<=", "<"] as const;

export type Eval = CallEval | RunEval | JudgedEval;

/** A case file as it is written. Its paths are relative to the file. */
export interface Case extends MachineSettings {
  name?: string;
  /** The only agents that run the case. */
  agents?: string[];
  input?: string;
  steps?: Step[];
  skill?: string;
  plugins?: PluginReference[];
  /** MCP servers by name: a fake, the path of one, or a real one's `command` and `env`. */
  mcp?: Record<string, string | McpFake & { command?: string[]; env?: Record<string, string> }>;
  user?: { persona: string; done_when?: string; max_turns?: number };
  spy?: boolean;
  workspace?: string;
  llm?: Playbook | string;
  exit_code?: number;
  mocks?: MockDecl[];
  evals?: Eval[];
}

/** Whether an eval is about tool calls. */
export function isCallEval(config: Eval): config is CallEval {
  return config.type === "called" || config.type === "not_called" || config.type === "called_in_order";
}

/** Whether an eval needs a judging model. */
export function isJudged(config: Eval): config is JudgedEval {
  return config.type === "boolean" || config.type === "numeric";
}

/** Whether `llm` names a playbook file or has a list of replies. */
export function hasReplies(llm: Case["llm"]): boolean {
  return typeof llm === "string" || (llm?.replies ?? llm?.sequence ?? llm?.turns) !== undefined;
}
