import { TOOL_SIGNATURES } from "../core/tool_signatures.ts";
import { AGENTS } from "./registry.ts";
import type { ToolProfile } from "./tool_profile.ts";

/** The profile of an unknown client. It combines all agents' profiles, each of which recognizes its own requests. */
export function inferToolProfile(): ToolProfile {
  const profiles = AGENTS.map(({ tools }) => tools);
  const collect = <T>(list: (profile: ToolProfile) => T | readonly T[] | undefined): T[] =>
    profiles.flatMap((profile) => list(profile) ?? []);
  return {
    signatures: Object.values(TOOL_SIGNATURES).flat(),
    questionTools: collect(({ questionTools }) => questionTools),
    listUnlistedTools: (request) => collect((profile) => profile.listUnlistedTools?.(request)),
    getUnlistedToolText: (request) => collect((profile) => profile.getUnlistedToolText?.(request)),
    findUnlistedMcpTool: (...args) => collect((profile) => profile.findUnlistedMcpTool?.(...args))[0],
    listSkills: (text) => collect((profile) => profile.listSkills?.(text)),
    listSubagents: (text) => collect((profile) => profile.listSubagents?.(text)),
    encodeCall: (...args) => collect((profile) => profile.encodeCall?.(...args))[0],
    decodeCall: (call) => collect((profile) => profile.decodeCall?.(call))[0],
    subagentWait: collect(({ subagentWait }) => subagentWait)[0],
    createAnswerCall: (...args) => collect((profile) => profile.createAnswerCall?.(...args))[0],
  };
}
