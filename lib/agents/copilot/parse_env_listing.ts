import type { JsonObject } from "../../json/json_object.ts";
import { listUpdates } from "../session/acp.ts";

/** What Copilot CLI's `/env` command lists. */
export interface EnvListing {
  /** The files, plugins and settings that have hooks, by event. */
  hookSources: Map<string, string[]>;
  /** With the fields of the event `session.skills_loaded`. A path in the workspace or HOME is relative to it. */
  skills: JsonObject[];
  /** The display names of the subagents. */
  agentNames: string[];
}

/** Parses the Markdown that `/env` prints, if that is the last text in `messages`. */
export function parseEnvListing(messages: readonly JsonObject[]): EnvListing | undefined {
  const update = listUpdates(messages).findLast(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
  const text = update?.sessionUpdate === "agent_message_chunk" && update.content.type === "text" && update.content.text;
  if (!text || !text.includes("\n**Hooks**\n")) return undefined;
  const matchItems = (heading: string, pattern: RegExp): RegExpExecArray[] => [
    ...(text.split(/^(?=\*\*)/m).find((section) => section.startsWith(`**${heading}**`)) ?? "").matchAll(pattern),
  ];
  return {
    hookSources: new Map(
      matchItems("Hooks", /^- (\w+): \d+ hooks? \(sources: (.*)\)$/gm)
        .map(([, event, sources]) => [event, Array.from(sources.matchAll(/`([^`]*)`/g), ([, source]) => source)]),
    ),
    skills: matchItems("Skills", /^- (.*) \((\w+)[^()]*\) - `(?:~\/)?(.*)`$/gm)
      .map(([, name, source, path]) => ({ name, source: source.toLowerCase(), path, enabled: true })),
    agentNames: matchItems("Custom Agents", /^- (.*)$/gm).map(([, name]) => name.replace(/\\(\W)/g, "$1")),
  };
}
