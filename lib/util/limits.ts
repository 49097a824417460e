const MIB = 1024 * 1024;

/** Input limits. `docs/limits.md` lists the same values. */
export const LIMITS = {
  /** A mocks file, ruleset, playbook or case. */
  fileBytes: 16 * MIB,
  /** An HTTP request body, a hook event, an upstream reply or an agent's output. */
  bodyBytes: 64 * MIB,
  /** The total size of request bodies in memory. Further requests wait. */
  bodiesBytes: 80 * MIB,
  /** The timeout for reading a body, counted from when its memory is reserved. */
  bodySeconds: 30,
  spyLogBytes: 256 * MIB,
  journalBytes: 16 * MIB,
  /** The number of open sessions on one server. The next two limits are totals over all sessions. */
  sessions: 1000,
  sessionPlaybookBytes: 32 * MIB,
  sessionJournalBytes: 128 * MIB,
  /** The nesting depth of lists and maps. */
  depth: 128,
  /** Values in a file, a request or an event, with aliases expanded. */
  values: 1_000_000,
  /** Characters in a file that could start a value. This bounds the parser's memory before values can be counted. */
  marks: 2_000_000,
  patternLength: 10_000,
  /** Instructions in a compiled pattern. */
  patternProgram: 50_000,
} as const;

/** Formats a byte count as `16 MiB`. */
export function formatMebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
