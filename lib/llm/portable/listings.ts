// The skills and subagents that a request lists. A real model could use no others.
import { type ListedSkill, listSkills, type ToolProfile, type ToolRequest } from "../../agents/tool_profile.ts";
import { resolveQualifiedName } from "../../core/resolve_qualified_name.ts";
import { findNearest } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import { PlaybookMiss, ToolNotOffered } from "../conversation/reply.ts";
import { getArgumentSchema, type ToolBinding } from "./bind_tool.ts";

/** Matches the name of a general-purpose subagent. */
export const GENERAL_SUBAGENT = /^general(-purpose|ist)?$/;

/** Finds the skill `name`, listed in the Agent Skills standard's XML or in the agent's format. Throws a `PlaybookMiss`. */
export function findSkill(name: string, request: ToolRequest, profile: ToolProfile): ListedSkill {
  const skills = listSkills(getPromptText(request), profile);
  const names = [...new Set(skills.map((skill) => skill.name))];
  const stripPlugin = (name: string): string => name.replace(/^.*:/, "");
  const resolved = resolveQualifiedName(name, names) ?? names.find((listed) => listed === stripPlugin(name));
  if (resolved) return skills.findLast((skill) => skill.name === resolved)!;
  const nearest = findNearest(name, names.map(stripPlugin));
  // A typo must not satisfy a step that expects the skill to be absent.
  if (nearest && nearest !== name) {
    throw new PlaybookMiss(`the agent offers no skill ${quote(name)}: did you mean "${nearest}"?`, "misspelled_skill");
  }
  const offered = truncate(names.join(", "), 200) || "none";
  throw new ToolNotOffered(
    `the agent offers no skill ${quote(name)}: check where its SKILL.md is, and its front matter. It offers ${offered}`,
  );
}

/** The agent's name for the subagent `name`, or for its general-purpose one. The agent itself rejects an unknown name. */
export function resolveSubagent(
  name: string | undefined,
  binding: ToolBinding,
  request: ToolRequest,
  profile: ToolProfile,
): string | undefined {
  const choices = getArgumentSchema(binding.tool, binding.argumentNames.name).enum;
  const names = Array.isArray(choices) ? choices.map(String) : profile.listSubagents?.(getPromptText(request)) ?? [];
  return name === undefined
    ? names.find((name) => GENERAL_SUBAGENT.test(name))
    : resolveQualifiedName(name, names) ?? name;
}

function getPromptText({ messages, tools }: ToolRequest): string {
  return [
    ...messages.filter(({ role }) => role !== "model" && role !== "tool").map(({ text }) => text),
    ...tools.map(({ description }) => typeof description === "string" ? description : ""),
  ].join("\n\n");
}
