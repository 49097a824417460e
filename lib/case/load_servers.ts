import { resolve } from "node:path";
import { splitMcpName } from "../core/mcp_names.ts";
import type { ValidationIssue } from "../config/schema/validate.ts";
import { findNearest, formatSuggestion } from "../util/suggest.ts";
import { quote, truncate } from "../util/text.ts";
import type { Playbook } from "../llm/playbook/playbook.ts";
import type { McpFake } from "../mcp/fake/fake.ts";
import { loadFake, resolveFake } from "../mcp/fake/load_fake.ts";
import type { NamedMocks } from "../mocks/engine/declarations.ts";
import { createRelativeReader, resolveBeside, tryStat } from "../platform/files.ts";
import { findProgram } from "../platform/find_program.ts";
import type { Case } from "./case.ts";
import type { CompiledSteps } from "./compile_steps.ts";
import { listScriptedCalls } from "./scripted_calls.ts";

/** A real server, with its program found. */
export interface RealServer {
  command: string[];
  env?: Record<string, string>;
}

/** A case's servers, by name. */
export type Servers = Record<string, { fake: McpFake } | RealServer>;

/** Reads the servers under a case's `mcp`. Errors are added to `issues`. */
export async function loadServers({ mcp = {} }: Case, file: string, issues: ValidationIssue[]): Promise<Servers> {
  const servers: Servers = {};
  for (const [name, value] of Object.entries(mcp)) {
    const path = ["mcp", name];
    if (typeof value === "string") {
      const fakeFile = resolveBeside(file, value);
      if (tryStat(fakeFile)?.isFile) servers[name] = { fake: await loadFake(fakeFile) };
      else issues.push({ code: "path_not_found", path, message: `there is no file at ${fakeFile}` });
    } else if (value.command) {
      const [program, ...args] = value.command;
      const found = findProgram(program.includes("/") ? resolve(resolveBeside(file, program)) : program);
      if (found) servers[name] = { command: [found, ...args], env: value.env };
      else {
        const hint = /\s/.test(program) ? ": make each word an item of the list" : "";
        issues.push({
          code: "program_not_found",
          path: [...path, "command", 0],
          message: `there is no program ${quote(program)}${hint}`,
        });
      }
    } else servers[name] = { fake: await resolveFake(value, createRelativeReader(file), path, issues) };
  }
  return servers;
}

/** Each `SERVER.TOOL` that a case's mocks and its playbook name. */
export function listMcpToolNames({ decls }: NamedMocks, playbook?: Playbook): string[] {
  return [...decls.map(({ match }) => match.tool), ...listScriptedCalls(playbook).map(({ mcp }) => mcp)]
    .filter((name) => typeof name === "string").filter(splitMcpName);
}

/** Finds the steps and mocks that name a tool which a fake lacks, or that misspell one of the case's servers. */
export function validateMcpToolNames(servers: Servers, data: Case, compiled?: CompiledSteps): ValidationIssue[] {
  const uses = [
    ...(compiled?.steps ?? []).filter(({ step }) => step.expect !== "rejected")
      .map(({ step, path }) => ({ name: step.mcp, path: [...path, "mcp"] })),
    ...(data.mocks ?? []).map(({ match }, i) => ({ name: match.tool, path: ["mocks", i, "match", "tool"] })),
  ];
  return uses.flatMap(({ name, path }) => {
    const [server, tool] = splitMcpName(name ?? "") ?? [];
    if (server === undefined) return [];
    const nearest = findNearest(server, Object.keys(servers));
    if (nearest && nearest !== server && !data.workspace && !data.plugins) {
      return {
        code: "unknown_mcp_server",
        path,
        message: `the case has no MCP server ${quote(server)}: did you mean "${nearest}"?`,
      };
    }
    const names = nearest === server && "fake" in servers[server] && Object.keys(servers[server].fake.tools ?? {});
    if (!names || names.includes(tool!)) return [];
    const hint = names.length > 0 ? truncate(formatSuggestion(tool!, names), 500) : "it has none";
    return { code: "unknown_mcp_tool", path, message: `${server} has no tool ${quote(tool!)}: ${hint}` };
  });
}
