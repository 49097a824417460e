/** The replacement for a credential. */
export const REDACTED = "[redacted]";

/** Whether `text` matches `template`, in which each `[redacted]` is a wildcard. */
export function matchesRedacted(template: string, text: string): boolean {
  const [first, ...rest] = template.split(REDACTED);
  if (rest.length === 0 || !text.startsWith(first)) return first === text;
  let offset = first.length;
  for (const segment of rest) {
    const index = text.indexOf(segment, offset);
    if (index < 0) return false;
    offset = index + segment.length;
  }
  return text.endsWith(rest.at(-1)!);
}
