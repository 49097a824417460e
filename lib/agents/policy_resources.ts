import { dirname, join } from "node:path";
import { readText, tryStat } from "../platform/files.ts";
import { AGENTS } from "./registry.ts";

/** The entries beside the policy `file` that it references in an agent's policy directory, such as `/etc/codex/hooks`. */
export function listPolicyResources(file: string): string[] {
  const directories = AGENTS.flatMap(({ machine }) => machine?.policy?.directory ?? []);
  const text = tryStat(file)?.isFile ? readText(file) : "";
  const names = directories.flatMap((directory) =>
    text.split(`${directory}/`).slice(1).flatMap((rest) => /^\w[\w.-]*/.exec(rest) ?? [])
  );
  return [...new Set(names)].map((name) => join(dirname(file), name)).filter(tryStat);
}
