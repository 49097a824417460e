import { InputError } from "../../core/input_error.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";
import type { Playbook, Turn } from "./playbook.ts";

function createCallTurn(name: string, args: Record<string, unknown>): Turn {
  return { tool_calls: [{ name, arguments: args }] };
}

function createCallScript(name: string, args: Record<string, unknown>, content: string): Playbook {
  return { turns: [createCallTurn(name, args), { content }] };
}

const GATE_WORKFLOW = {
  start: "gate",
  nodes: {
    gate: {
      kind: "human",
      payload: { question: "approve the deploy?" },
      timeout_ms: 30000,
      writes: "verdict",
      edges: { replied: "done", timeout: "esc" },
    },
    done: { kind: "halt", status: "completed", result_from: "verdict" },
    esc: { kind: "halt", status: "refused" },
  },
};

/** agentd's built-in scripts. */
export const SCRIPTS: Readonly<Record<string, Playbook>> = {
  final: { turns: [{}] },
  json: { turns: [{ content: { verdict: "approve", score: 9 } }] },
  read: createCallScript("resource.read", { uri: "file:///in.json" }, "read complete"),
  schedule: createCallScript("schedule", { after_seconds: 1, instruction: "follow up" }, "scheduled a follow-up"),
  subscribe: createCallScript("subscribe", { uri: "file:///watch.json" }, "now watching the resource"),
  "mcp-call": createCallScript("bench_echo", { query: "ping" }, "bench tool called"),
  "shell-call": createCallScript("bash", { command: "echo pong > out.txt" }, "ran the command"),
  "a2a-delegate": createCallScript(
    "a2a.delegate",
    { peer: "peer", objective: "summarize the mesh", output_contract: "one line" },
    "delegated over a2a",
  ),
  gate: {
    turns: [
      createCallTurn("workflow.define", { workflow: GATE_WORKFLOW }),
      createCallTurn("workflow.run", { workflow_id: "w1" }),
      {
        content: "gate flow complete",
      },
    ],
  },
  "spawn-churn": { turns: [createCallTurn("subagent.spawn", { instruction: "do a trivial subtask", detach: true })] },
  slow: { turns: [{ delay_ms: 5000 }] },
  hang: { turns: [{ delay_ms: 12000 }] },
  "echo-system": { turns: [{ echo_system: true }] },
};

/** Looks up a built-in script, or throws an `InputError`. */
export function getBuiltInScript(name: string): Playbook {
  if (Object.hasOwn(SCRIPTS, name)) return SCRIPTS[name];
  throw new InputError({
    code: "unknown_script",
    message: `unknown script ${quote(name)}: ${formatSuggestion(name, [...Object.keys(SCRIPTS), "file:PATH"])}`,
  });
}
