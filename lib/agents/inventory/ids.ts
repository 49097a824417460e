import type { JsonObject } from "../../json/json_object.ts";
import { redactSecrets } from "../../core/extract_secrets.ts";
import type { Component, Declaration } from "./component.ts";

const SCRIPT_NAME = /[\w.-]+\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|ps1|cmd)(?![\w./-])/;
const LEADING_ASSIGNMENTS = /^(\w+=("[^"]*"|'[^']*'|[^\s"'])*\s+)+/;

/** A short name for a hook: the script that its `command` runs, or else its program or type, and a hash. */
export function getHookName(command: string | undefined, hook: JsonObject): string {
  if (typeof hook.name === "string") return hook.name;
  if (command === undefined) return `${hook.type ?? "invalid"}-${hashText(JSON.stringify(hook))}`;
  const redacted = redactSecrets(command);
  const [word, ...args] = redacted.trim().replace(LEADING_ASSIGNMENTS, "").split(/\s+/);
  const program = /[\w.-]+(?=["']?$)/.exec(word)?.[0] ?? "sh";
  return SCRIPT_NAME.exec(redacted)?.[0] ?? (args.length > 0 ? `${program}-${hashText(redacted)}` : program);
}

/** Gives each declaration its id. Those that would share one get a hash of their file and content as a suffix. */
export function assignIds(declarations: readonly Declaration[]): Component[] {
  const groups = Map.groupBy(declarations, getBaseId);
  const counts = new Map<string, number>();
  return declarations.map((declaration) => {
    let id = getBaseId(declaration);
    if (groups.get(id)!.length > 1) {
      const content = declaration.kind === "hook"
        ? [declaration.matcher, declaration.command && redactSecrets(declaration.command)]
        : [];
      id += `@${hashText(JSON.stringify([declaration.path, ...content]))}`;
    }
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return { id: count > 1 ? `${id}-${count}` : id, ...declaration };
  });
}

/** An id has no secret, so that a report shows it as `untested` takes it. */
function getBaseId(declaration: Declaration): string {
  const { kind, scope, plugin, name } = declaration;
  const prefix = scope === "workspace" ? "" : `${plugin ?? scope}/`;
  return `${kind}:${prefix}${kind === "rule" ? `${declaration.decision}:` : ""}${redactSecrets(name)}`;
}

/** Six hexadecimal digits of FNV-1a. */
function hashText(text: string): string {
  const hash = new TextEncoder().encode(text).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 8).toString(16).padStart(6, "0");
}
