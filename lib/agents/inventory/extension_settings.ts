// Reads the settings, manifests and directories whose form Gemini CLI and Qwen Code share.
import { markDocumentation } from "./claude_format.ts";
import type { Declaration, SetupRoot } from "./component.ts";
import { listInstructions, listMarkdownFiles } from "./markdown_files.ts";
import type { ConfigFile } from "./read_config.ts";

/** The value at `keyPath` in the first of `files` that has one. */
export function getSetting(files: readonly ConfigFile[], ...keyPath: string[]): unknown {
  return files.map((file) => file.getValue(keyPath)).find((value) => value !== undefined);
}

/** The strings in a setting that is a string or a list. */
export function toStrings(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}

/** Lists the files in the `contextFileName` of an extension's `manifest`, or else those of `defaultNames` that exist. */
export function listContextFiles(manifest: ConfigFile, ...defaultNames: string[]): Declaration[] {
  const names = toStrings(manifest.getValue(["contextFileName"]));
  if (names.length === 0) return listInstructions(manifest.root, ...defaultNames);
  return names.map((name) =>
    listInstructions(manifest.root, name)[0] ??
      { ...manifest.getOrigin(["contextFileName"]), kind: "instructions", name, defect: "the file does not exist" }
  );
}

/** Lists the subagents in `directory`. Any other Markdown file there is an error, except for one such as a README. */
export function listSubagents(root: SetupRoot | undefined, directory: string): Declaration[] {
  return listMarkdownFiles(root, directory, "subagent", { maxDepth: 0, usesDeclaredName: true })
    .map((subagent) => /^(README|readme|[^a-z]+$)/.test(subagent.name) ? markDocumentation(subagent) : subagent);
}
