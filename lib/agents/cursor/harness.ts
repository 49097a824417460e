import type { Harness } from "../agent.ts";
import { createJsonSettings } from "../hook/codec.ts";
import { createInlineHookCommand } from "../hook/hook_command.ts";

/** Cursor's agent. */
export const cursor: Harness = {
  name: "cursor",
  tools: {},
  hooks: {
    deny: (reason) => ({ permission: "deny", agentMessage: reason, agent_message: reason }),
    rewrite: (updated_input) => ({ permission: "allow", updated_input }),
    allow: { permission: "allow" },
    createSettings: (url) =>
      createJsonSettings(".cursor/hooks.json", {
        version: 1,
        hooks: { preToolUse: [{ command: createInlineHookCommand(url) }] },
      }),
  },
};
