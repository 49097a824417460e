/** Formats advice for an unknown `word`: the nearest of `valid` if it is a likely typo, otherwise all of them. */
export function formatSuggestion(word: string, valid: readonly string[]): string {
  const suggestion = findNearest(word, valid);
  return suggestion === undefined ? `expected one of ${valid.join(", ")}` : `did you mean "${suggestion}"?`;
}

/** The valid word that `word` is most likely a typo of. */
export function findNearest(word: string, valid: readonly string[]): string | undefined {
  let best: string | undefined;
  let minDistance = Math.max(1, Math.min(3, Math.floor(word.length / 3))) + 1;
  for (const candidate of valid) {
    if (Math.abs(candidate.length - word.length) >= minDistance) continue;
    const editCount = computeEditDistance(word.toLowerCase(), candidate.toLowerCase());
    if (editCount < minDistance) [best, minDistance] = [candidate, editCount];
  }
  return best;
}

/** Edit distance, with a transposition of adjacent characters counted as one edit. */
export function computeEditDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(row[j - 1] + 1, rows[i - 1][j] + 1, rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
      }
    }
  }
  return rows[a.length][b.length];
}
