import type { Harness } from "../agent.ts";
import { createJsonSettings } from "../hook/codec.ts";
import { createInlineHookCommand } from "../hook/hook_command.ts";

/** Block's goose. */
export const goose: Harness = {
  name: "goose",
  tools: {},
  hooks: {
    deny: (reason) => ({ decision: "block", reason }),
    createSettings: (url) =>
      createJsonSettings(".agents/plugins/understudy/hooks/hooks.json", {
        hooks: { PreToolUse: [{ hooks: [{ type: "command", command: createInlineHookCommand(url) }] }] },
      }),
  },
};
