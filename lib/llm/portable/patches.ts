// Writes and edits for agents that change files with `apply_patch`, which knows only whole lines.

/** The patch that creates or replaces a file. It always ends the file with a newline. */
export function createWritePatch(path: string, content: string): string {
  return formatPatch(`Add File: ${path}`, content === "" ? [] : prefixLines("+", content));
}

/** The patch for an edit. Without the file's `text`, `old` is taken to be whole lines. */
export function createEditPatch(path: string, old: string, replacement: string, text = old): string {
  const index = text.indexOf(old);
  if (index !== text.lastIndexOf(old)) {
    // A patch would change the first occurrence. With this line it fails, as other agents' edits do.
    old = `${old.replace(/\n$/, "")}\n(understudy: edit finds old more than once in ${path})`;
  } else if (index >= 0) {
    const before = text.slice(text.slice(0, index).lastIndexOf("\n") + 1, index);
    // If a newline goes, the next line is joined to this one.
    const endsLine = old.endsWith("\n") && /(^|\n)$/.test(before + replacement);
    const after = endsLine ? "" : /^[^\n]*\n?/.exec(text.slice(index + old.length))![0];
    [old, replacement] = [before + old + after, before + replacement + after];
  }
  return formatPatch(`Update File: ${path}`, [
    "@@",
    ...prefixLines("-", old),
    ...replacement ? prefixLines("+", replacement) : [],
  ]);
}

function prefixLines(prefix: string, text: string): string[] {
  return text.replace(/\n$/, "").split("\n").map((line) => prefix + line);
}

function formatPatch(header: string, lines: string[]): string {
  return ["*** Begin Patch", `*** ${header}`, ...lines, "*** End Patch"].join("\n");
}
