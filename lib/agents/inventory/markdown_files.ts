// Lists the components that are whole files: skills, commands, subagents and instructions.
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { Source } from "../../config/yaml/source.ts";
import { InputError } from "../../core/input_error.ts";
import { getFileSignature } from "../../platform/file_signatures.ts";
import { readFirstChunk, tryStat } from "../../platform/files.ts";
import { tryReadDirectory, tryRealPath } from "../../platform/paths.ts";
import { BoundedCache } from "../../util/bounded_cache.ts";
import type { Declaration, Origin, SetupRoot } from "./component.ts";
import { ConfigFile, findBrokenLink, getFileOrigin } from "./read_config.ts";

const FRONT_MATTER = /^(---[ \t]*\r?\n(?:.*?\n)??)---[ \t]*(?:\r?\n|$)/s;

/** A Markdown file. */
export interface MarkdownFile {
  /** Empty if there is none, or if it is invalid. Its positions are those in the file. */
  frontMatter: ConfigFile;
  hasFrontMatter: boolean;
  /** The syntax error in the front matter. */
  warning?: string;
  body: string;
}

type ParsedMarkdown = Omit<MarkdownFile, "frontMatter"> & { source: Source };

/** By path and signature. The cases of a suite share their set-up. */
const parsedFiles = new BoundedCache<ParsedMarkdown>(2000);

/** How to search a directory, and name what it holds. */
export interface SearchOptions {
  /** How many levels of subdirectories to search. */
  maxDepth?: number;
  /** The `name` in the front matter overrides the name that the path gives. */
  usesDeclaredName?: boolean;
  /** A skill's own subdirectories are not searched for more skills. */
  skipsNestedSkills?: boolean;
}

/** Reads the start of the file at `path` in `root`. An unreadable file is empty. */
export function readMarkdown(root: SetupRoot, path: string): MarkdownFile {
  const file = resolve(root.directory, path);
  const key = `${file}\0${getFileSignature(tryStat(file))}`;
  const { source, ...parsed } = parsedFiles.get(key) ?? parseMarkdown(file);
  parsedFiles.set(key, { source, ...parsed });
  return { ...parsed, frontMatter: new ConfigFile(root, relative(root.directory, file), source) };
}

function parseMarkdown(file: string): ParsedMarkdown {
  const text = readFirstChunk(file) ?? "";
  const match = FRONT_MATTER.exec(text);
  let [source, warning]: [Source, string?] = [new Source("", file)];
  try {
    if (match) source = parseYaml(match[1], file);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [{ message, location }] = error.diagnostics;
    const cause = message.slice(file.length).replace(/^[:\d]* (not valid YAML or JSON: )?/, "");
    warning = `its front matter is invalid at line ${location?.line ?? 1}: ${cause}`;
  }
  const hasFrontMatter = /^---[ \t]*\r?\n/.test(text);
  if (hasFrontMatter && !match) warning = "its front matter has no closing ---";
  return { source, hasFrontMatter, warning, body: text.slice(match?.[0].length) };
}

/** `readMarkdown` for the file that holds a component. */
export function readComponentFile({ location, scope }: Origin): MarkdownFile {
  return readMarkdown({ directory: dirname(location.file), scope }, location.file);
}

/** The sorted paths, relative to `directory`, of the files in it and in `maxDepth` levels of its subdirectories. */
export function listFiles(directory: string, maxDepth = Infinity, ancestors: readonly string[] = []): string[] {
  const realPath = tryRealPath(directory);
  if (!realPath || ancestors.includes(realPath)) return [];
  return tryReadDirectory(directory).map(({ name }) => name).sort().flatMap((name) => {
    const info = tryStat(join(directory, name));
    // A symbolic link without a target stands for a missing file.
    if (!info || info.isFile) return name;
    if (!info.isDirectory || maxDepth === 0 || name === "node_modules" || name === ".git") return [];
    return listFiles(join(directory, name), maxDepth - 1, [...ancestors, realPath]).map((path) => `${name}/${path}`);
  });
}

/** Lists each `NAME/SKILL.md` in `directory`, except in hidden directories. By default it searches one level. */
export function listSkills(root: SetupRoot | undefined, directory: string, options: SearchOptions = {}): Declaration[] {
  if (!root) return [];
  const skills = listFiles(resolve(root.directory, directory), options.maxDepth ?? 1)
    .map((path) => path.includes("/") || !findBrokenLink(root, join(directory, path)) ? path : `${path}/SKILL.md`)
    .filter((path) => path.endsWith("/SKILL.md") && !/(^|\/)\./.test(path)).map(dirname);
  return skills.filter((skill) => !options.skipsNestedSkills || !skills.some((other) => skill.startsWith(`${other}/`)))
    .map((skill) => declareFile(root, join(directory, skill, "SKILL.md"), "skill", basename(skill), options));
}

/** Lists the files in `directory` and below that end in `extension`. The file `a/b.md` is named `a${separator}b`. */
export function listMarkdownFiles(
  root: SetupRoot | undefined,
  directory: string,
  kind: "command" | "subagent" | "instructions",
  { extension = ".md", separator = ":", ...options }: SearchOptions & { extension?: string; separator?: string } = {},
): Declaration[] {
  if (!root) return [];
  return listFiles(resolve(root.directory, directory), options.maxDepth).filter((path) => path.endsWith(extension))
    .map((path) => {
      const file = join(directory, path);
      const name = kind === "instructions" ? file : path.slice(0, -extension.length).replaceAll("/", separator);
      return declareFile(root, file, kind, name, options);
    });
}

/** Lists those of the instruction files at `paths` that exist. */
export function listInstructions(root: SetupRoot | undefined, ...paths: string[]): Declaration[] {
  if (!root) return [];
  return paths.filter((path) => tryStat(resolve(root.directory, path))?.isFile || findBrokenLink(root, path))
    .map((path) => ({
      ...getFileOrigin(root, path),
      kind: "instructions",
      name: path,
      defect: findBrokenLink(root, path),
    }));
}

/** The declaration of the Markdown file at `path` in `root`. */
export function declareFile(
  root: SetupRoot,
  path: string,
  kind: "skill" | "command" | "subagent" | "instructions",
  name: string,
  { usesDeclaredName }: SearchOptions = {},
): Declaration {
  const { frontMatter, hasFrontMatter, warning: error } = readMarkdown(root, path);
  const warning = kind === "skill" && !hasFrontMatter ? "it has no front matter" : error;
  const declaredName = usesDeclaredName && frontMatter.getValue(["name"]);
  const defect = findBrokenLink(root, path) ?? findBrokenLink(root, dirname(path));
  return {
    ...getFileOrigin(root, path),
    kind,
    name: typeof declaredName === "string" ? declaredName : name,
    warning,
    defect,
  };
}
