import type { Declaration } from "./component.ts";

/** Marks each declaration as inactive if an earlier one has its kind, plugin and name. Pass them by priority. */
export function markShadowed(declarations: readonly Declaration[]): Declaration[] {
  const winners = new Map<string, Declaration>();
  return declarations.map((declaration) => {
    const { kind, plugin, name, inactiveReason } = declaration;
    if (kind === "hook" || kind === "rule" || kind === "settings" || kind === "instructions") return declaration;
    const key = JSON.stringify([kind, plugin, name]);
    const winner = winners.get(key);
    if (!winner) winners.set(key, declaration);
    return winner && !inactiveReason
      ? { ...declaration, inactiveReason: `${winner.path} (${winner.scope}) has the same name, and overrides it` }
      : declaration;
  });
}
