const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Merges `maps` at every depth. Lists are concatenated, and otherwise the last value that is defined wins. */
export function mergeDeep(maps) {
  const merged = {};
  for (const [key, value] of maps.flatMap(Object.entries)) {
    const previous = merged[key];
    if (Array.isArray(previous) && Array.isArray(value)) merged[key] = [...previous, ...value];
    else merged[key] = isMap(previous) && isMap(value) ? mergeDeep([previous, value]) : value ?? previous;
  }
  return merged;
}
