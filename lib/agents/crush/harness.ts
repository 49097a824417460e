import type { Harness } from "../agent.ts";
import { createDenyDecision, createJsonSettings } from "../hook/codec.ts";
import { createInlineHookCommand } from "../hook/hook_command.ts";

/** Charm's Crush. */
export const crush: Harness = {
  name: "crush",
  tools: {},
  hooks: {
    deny: createDenyDecision,
    rewrite: (updated_input, reason) => ({ version: 1, decision: "allow", reason, updated_input }),
    createSettings: (url) =>
      createJsonSettings("crush.json", { hooks: { PreToolUse: [{ command: createInlineHookCommand(url) }] } }),
  },
};
