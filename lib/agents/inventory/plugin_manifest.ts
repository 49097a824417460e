// Reads the plugin format that Claude Code, Codex and Copilot CLI share.
import { basename, join, resolve } from "node:path";
import { isJsonObject } from "../../json/json_object.ts";
import { tryStat } from "../../platform/files.ts";
import { quote } from "../../util/text.ts";
import type { Declaration, KeyPath, SetupRoot } from "./component.ts";
import { declareFile, listMarkdownFiles, listSkills, type SearchOptions } from "./markdown_files.ts";
import { type ConfigFile, readConfig, tryReadConfig } from "./read_config.ts";

/** Where an agent looks for one kind of component. */
export interface DefaultPaths {
  paths: readonly string[];
  /** The agent reads `paths` even if the manifest names others. */
  isAlwaysRead?: boolean;
}

/** A plugin's directory, with the first of the manifests that it has, or else its entry in a marketplace. */
export class PluginManifest {
  readonly file?: ConfigFile;
  /** The manifest's syntax error, if any. */
  readonly defects: Declaration[];
  /** Where `file` has the manifest. */
  readonly #keyPath: KeyPath = [];

  constructor(readonly root: SetupRoot, manifests: readonly string[]) {
    const path = manifests.find((path) => tryStat(join(root.directory, path))) ?? manifests[0];
    this.file = tryReadConfig(root, path, "json");
    this.defects = this.file ? [] : readConfig(root, path, "json", () => []);
    if (this.file || this.defects.length > 0 || !root.entry) return;
    this.file = tryReadConfig(root, root.entry.path, "json");
    this.#keyPath = ["plugins", root.entry.index];
  }

  /** Lists the skills in each directory of `skills`, which may also be one skill. */
  listSkills(defaults: DefaultPaths, options: SearchOptions): Declaration[] {
    // The entries of one marketplace may share its root, and each then has only the skills that it lists.
    const sharesRoot = this.#keyPath.length > 0 && !this.file?.path.startsWith("..");
    return this.#listPaths("skills", sharesRoot ? { paths: defaults.paths } : defaults, (path) => {
      const file = join(path, "SKILL.md");
      const name = basename(resolve(this.root.directory, path));
      return tryStat(resolve(this.root.directory, file))
        ? [declareFile(this.root, file, "skill", name, options)]
        : listSkills(this.root, path, options);
    });
  }

  /** Lists the files and directories of `commands` or `agents`. */
  listMarkdownFiles(key: "commands" | "agents", defaults: DefaultPaths, options: SearchOptions): Declaration[] {
    const kind = key === "commands" ? "command" : "subagent";
    return this.#listPaths(
      key,
      defaults,
      (path) =>
        tryStat(resolve(this.root.directory, path))?.isFile
          ? [declareFile(this.root, path, kind, basename(path, ".md"), options)]
          : listMarkdownFiles(this.root, path, kind, options),
    );
  }

  /** Calls `list` for each table of `key`, inline or in a file, and with or without an enclosing object. */
  listTables(
    key: "hooks" | "mcpServers",
    defaults: DefaultPaths,
    list: (file: ConfigFile, keyPath: KeyPath) => Declaration[],
  ): Declaration[] {
    const listTable = (file: ConfigFile, keyPath: KeyPath): Declaration[] => {
      const isEnclosed = key in file.getObject(keyPath) || key === "hooks" && keyPath.length === 0;
      return list(file, isEnclosed ? [...keyPath, key] : keyPath);
    };
    return [
      ...this.#listPaths(key, defaults, (path) =>
        // A path may also name an MCP bundle, which is an archive.
        /\.(mcpb|dxt)$/.test(path) ? [] : readConfig(this.root, path, "json", (file) => listTable(file, []))),
      ...this.#listItems(key).filter(({ value }) => isJsonObject(value))
        .flatMap(({ keyPath }) => listTable(this.file!, keyPath)),
    ];
  }

  #listPaths(key: string, defaults: DefaultPaths, list: (path: string) => Declaration[]): Declaration[] {
    const items = this.#listItems(key);
    const declarations = [
      ...items.length === 0 || defaults.isAlwaysRead ? defaults.paths.flatMap(list) : [],
      ...items.flatMap(({ value, keyPath }) => {
        if (typeof value !== "string" || URL.canParse(value)) return [];
        return tryStat(resolve(this.root.directory, value))
          ? list(value)
          : this.file!.createDefect(keyPath, `there is nothing at ${quote(value)}`);
      }),
    ];
    return [...new Map(declarations.map((each) => [JSON.stringify([each.path, each.keyPath]), each])).values()];
  }

  #listItems(key: string): { value: unknown; keyPath: KeyPath }[] {
    const keyPath = [...this.#keyPath, key];
    const value = this.file?.getValue(keyPath);
    if (Array.isArray(value)) return value.map((item, index) => ({ value: item, keyPath: [...keyPath, index] }));
    return value == null ? [] : [{ value, keyPath }];
  }
}
