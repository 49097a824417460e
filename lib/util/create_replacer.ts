/** Creates a function that applies all `pairs` in one pass, so that no replacement is itself replaced. */
export function createReplacer(pairs: Iterable<readonly [from: string, to: string]>): (text: string) => string {
  const replacements = new Map(pairs);
  if (replacements.size === 0) return (text) => text;
  const longestFirst = [...replacements.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(RegExp.escape).join("|"), "g");
  return (text) => text.replace(pattern, (from) => replacements.get(from)!);
}
