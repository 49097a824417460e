import { getKnownTools } from "../agents/registry.ts";
import { describeCommandlessStub } from "../agents/hook/mocks_hook.ts";
import { InputError } from "../core/input_error.ts";
import { splitMcpName } from "../core/mcp_names.ts";
import { getToolKinds } from "../core/operations.ts";
import { quote } from "../util/text.ts";
import type { NamedMocks } from "../mocks/engine/declarations.ts";
import { findTools, findUnknownNames, mergeCatalogs, type ToolCatalog } from "../mocks/evals/unknown_names.ts";
import type { CallEval } from "../mocks/evals/score_eval.ts";

/** Throws an `InputError` for a likely misspelling of a tool or field of a known agent, or of `observedTools`. */
export function assertKnownNames(
  file: string,
  set: NamedMocks,
  assertions: readonly CallEval[] = [],
  observedTools: ToolCatalog = new Map(),
): void {
  const agentCatalog = mergeCatalogs([getKnownTools(), observedTools]);
  const issues = findUnknownNames(set, assertions, {
    agentCatalog,
    otherCatalog: new Map(),
    isBound: () => false,
  });
  if (issues.length > 0) {
    throw new InputError(issues.map((issue) => ({ code: "unknown_name", message: `${file}: ${issue}` })));
  }
}

/** Throws an `InputError` for each stub on a tool without a `command` field, which only `run` can apply. */
export function assertNoDeferredStubs(file: string, { decls, names }: NamedMocks): void {
  const issues = decls.flatMap(({ match: { tool }, stub }, i) => {
    if (stub == null || tool == null) return [];
    const toolFields = findTools(getKnownTools(), tool);
    const lacksCommand = /^mcp_/i.test(tool) || getToolKinds(tool).length > 0 || splitMcpName(tool) ||
      toolFields.length > 0 && !toolFields.some((fields) => fields?.includes("command"));
    return lacksCommand
      ? { code: "requires_run", message: `${file}: mock ${quote(names[i])}: ${describeCommandlessStub(tool)}` }
      : [];
  });
  if (issues.length > 0) throw new InputError(issues);
}
