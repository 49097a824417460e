// Reads the input of `apply_patch`, with which Codex, OpenCode and Copilot CLI change files.

/** One file that a patch names. A move has an entry for each of its two paths. */
export interface PatchFile {
  change: "add" | "update" | "delete" | "move";
  path: string;
  /** The index of the line that ends with `path`. */
  lineIndex: number;
  /** The lines before the change, with their context. */
  oldLines: string[];
  /** The lines after the change, with their context. */
  newLines: string[];
}

const HEADER = /^\*\*\* (?:(Add|Update|Delete) File|Move to):(.*)$/;

/** Lists the files that `patch` changes. */
export function parsePatchFiles(patch: string): PatchFile[] {
  const files: PatchFile[] = [];
  for (const [lineIndex, line] of patch.split(/\r?\n/).entries()) {
    const current = files.at(-1);
    // Codex accepts an indented header, except in an update, where such a line is context.
    const header = HEADER.exec(current?.change === "update" || current?.change === "move" ? line : line.trimStart());
    if (!header) {
      if (/^[- ]/.test(line)) current?.oldLines.push(line.slice(1));
      if (/^[+ ]/.test(line)) current?.newLines.push(line.slice(1));
      continue;
    }
    const change = (header[1]?.toLowerCase() ?? "move") as PatchFile["change"];
    if (change === "move" && current) current.change = "move";
    files.push({ change, path: header[2].trim(), lineIndex, oldLines: [], newLines: [] });
  }
  return files;
}

/** Returns `patch` with `path` in the header at `lineIndex`. */
export function replacePatchPath(patch: string, lineIndex: number, path: string): string {
  const lines = patch.split("\n");
  return lines.with(lineIndex, lines[lineIndex].replace(/:.*/, () => `: ${path}`)).join("\n");
}
