// Some agents need two calls for one portable call, and the extra reply must not count as an entry of the playbook. A
// server sees only the transcript, so the id carries the call's purpose. This file alone reads and writes that format.

const PURPOSES = ["before", "spawn", "wait"] as const;

/** `before` is a prerequisite of the scripted call, `spawn` starts a subagent, and `wait` waits for a subagent or a command. */
export type CallPurpose = typeof PURPOSES[number];

/** `id`, with its purpose set to `purpose`. */
export function setCallPurpose(id: string, purpose: CallPurpose): string {
  const current = getCallPurpose(id);
  return `${current ? id.slice(0, -current.length - 1) : id}_${purpose}`;
}

/** The id of the call that polls the command of the call or poll `id`. */
export function getPollId(id: string): string {
  return `${id}_wait`;
}

/** The purpose in `id`. An ordinary call has none. */
export function getCallPurpose(id = ""): CallPurpose | undefined {
  const separator = id.lastIndexOf("_");
  const suffix = id.slice(separator + 1) as CallPurpose;
  return separator >= 0 && PURPOSES.includes(suffix) ? suffix : undefined;
}

/** Whether the call `id` is an addition to the playbook's calls. */
export function isAuxiliaryCall(id?: string): boolean {
  const purpose = getCallPurpose(id);
  return purpose === "before" || purpose === "wait";
}
