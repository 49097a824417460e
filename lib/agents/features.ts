/** What a case may use and an agent may lack, as error messages and the docs name it. */
export const FEATURES = {
  turns: "a second `user` step",
  command: "a slash command",
  subagent: "`subagent`",
  question: "`question`",
  asked: "`asked` or `answer`",
  blocked: "`expect: blocked`",
  byHook: "`by: { hook }`",
  byRule: "`by: { rule }`",
  compact: "`compact` between turns",
  compactInTurn: "`compact` between calls",
  plugins: "`plugins`",
  hook_ran: "`hook_ran`",
} as const;

/** A key of `FEATURES`. */
export type Feature = keyof typeof FEATURES;

/** A feature, or `outcomes`: the agent reports what happened to every call. */
export type Capability = Feature | "outcomes";
