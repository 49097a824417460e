import { dirname } from "node:path";
import { InputError } from "../core/input_error.ts";
import { quote } from "../util/text.ts";
import type { Source } from "../config/yaml/source.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import { tryRealPath } from "../platform/paths.ts";
import { type Defaults, findDefaultsFile, loadDefaults } from "./defaults.ts";
import { loadMocks } from "./mocks_file.ts";
import { parseCase, type ParsedCase } from "./parse_case.ts";

/** Applies the nearest defaults and the `--mocks` declarations to each case. Each file is read once. */
export class Suite {
  readonly #mocks: MockDecl[];
  readonly #defaultsByDirectory = new Map<string, Defaults | undefined>();

  /** `mocksFile` is the value of `--mocks`. */
  constructor(readonly mocksFile?: string) {
    this.#mocks = loadMocks(mocksFile);
  }

  /** The defaults that apply in `directory`, if any. */
  getDefaults(directory: string): Defaults | undefined {
    if (!this.#defaultsByDirectory.has(directory)) {
      const file = findDefaultsFile(directory);
      const cached = [...this.#defaultsByDirectory.values()].find((each) => each?.file === file);
      this.#defaultsByDirectory.set(directory, cached ?? (file === undefined ? file : loadDefaults(file)));
    }
    return this.#defaultsByDirectory.get(directory);
  }

  /** Validates a case, and applies defaults for the keys that it omits. */
  parse(source: Source): ParsedCase {
    const defaults = this.getDefaults(dirname(source.file));
    const { mocks = [], mocksFile, workspace, plugins } = defaults ?? {};
    const isSameFile = mocksFile && this.mocksFile && tryRealPath(mocksFile) === tryRealPath(this.mocksFile);
    const shared = [...this.#mocks, ...isSameFile ? [] : mocks];
    const duplicate = mocks.find(({ name }) => name && !isSameFile && this.#mocks.some((each) => each.name === name));
    if (duplicate) {
      throw new InputError({
        code: "duplicate_name",
        message: `${this.mocksFile}: mock ${quote(duplicate.name!)}: duplicate name: understudy.yaml has it too`,
      });
    }
    const parsed = parseCase(source, shared);
    return {
      ...parsed,
      inherited: defaults && { source: defaults.source, data: defaults },
      data: { ...workspace && { workspace }, ...plugins?.length && { plugins }, ...parsed.data },
    };
  }
}
