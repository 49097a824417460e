import type { AgentAdapter } from "../agents/agent.ts";
import { AGENTS } from "../agents/registry.ts";
import { InputError } from "../core/input_error.ts";
import { readText } from "../platform/files.ts";
import { findNearest } from "../util/suggest.ts";
import { quote } from "../util/text.ts";

/** Returns why `agent` would not apply all of the policy in `file`, if that is so. Agents ignore an unknown key. */
export async function findPolicyFault(file: string, { name, machine }: AgentAdapter): Promise<string | undefined> {
  const profile = machine?.policy;
  if (!profile) return `${name} has no managed settings: use a map by agent's name, or list the case's agents`;
  const { parseSettings } = await import("../agents/settings_text.ts");
  try {
    const { source, settings } = parseSettings(readText(file), file, profile.format);
    for (const key of Object.keys(settings).filter((key) => !profile.keys.includes(key))) {
      const owner = AGENTS.find(({ machine }) => machine?.policy?.keys.includes(key));
      if (!owner) continue;
      const nearest = findNearest(key, profile.keys);
      return `${source.formatPosition([key])}: ${quote(key)} is a setting of ${owner.name}, which ${name} ignores: ` +
        `${
          nearest ? `did you mean "${nearest}"? If not, ` : ""
        }give each agent its own file, as in { ${owner.name}: FILE }`;
    }
    const [key, reason] = profile.findIgnoredKey?.({ file, settings }) ?? [];
    return key && `${source.formatPosition([key])}: ${key}: ${reason}`;
  } catch (error) {
    if (error instanceof InputError) return `${name} cannot read it: ${error.message}`;
    throw error;
  }
}
