/** Finds `name` in `names`: an exact match, or else the only entry of the form `PLUGIN:name`. */
export function resolveQualifiedName(name: string, names: readonly string[]): string | undefined {
  if (names.includes(name)) return name;
  const matches = new Set(names.filter((each) => each.endsWith(`:${name}`)));
  return matches.size === 1 ? [...matches][0] : undefined;
}
