/** The kinds of model request that an agent makes outside its conversation: the values of a playbook's `aside`. */
export const ASIDE_KINDS = ["summary", "title", "notice", "hook", "other"] as const;

/** One of `ASIDE_KINDS`. */
export type AsideKind = typeof ASIDE_KINDS[number];
