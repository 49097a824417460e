import { InputError } from "../../core/input_error.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { checkSpaces } from "../../config/yaml/invalid_spaces.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { dump } from "../../config/yaml/yaml.ts";
import { readText, replaceFile, tryStat } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";

/** The output file of a recording. */
export class RecordingFile {
  /** Whether the file existed before this recording. */
  readonly existed: boolean;

  /** Throws if `path` must not be replaced or cannot be written, so that this fails before any paid request. */
  constructor(readonly path: string, force: boolean) {
    const existing = tryStat(path);
    if (existing?.isFile && isCaseOrMocksFile(path)) {
      throw new InputError({
        code: "recording_overwrites_input",
        message: `cannot record to ${path}: it is a case or a mocks file`,
      });
    }
    if (existing && !force) {
      throw new InputError({ code: "recording_exists", message: `${path} exists: pass --force to record over it` });
    }
    if (existing && !existing.isFile) {
      throw new InputError({
        code: "recording_not_a_file",
        message: `cannot record to ${path}: it is not a regular file`,
      });
    }
    const probe = `${path}.${runtime.pid()}.probe`;
    replaceFile(probe, "", "the recording", path);
    runtime.remove(probe);
    this.existed = existing !== undefined;
  }

  /** Serializes a playbook or a fake as JSON or YAML, according to the file's extension. */
  serialize(playbook: object): string {
    return /\.json$/i.test(this.path) ? `${JSON.stringify(playbook, null, 2)}\n` : dump(playbook, {
      noRefs: true,
      lineWidth: -1,
      forceQuotes: collectStrings(playbook).some((text) => checkSpaces(text)),
    });
  }

  write(text: string): void {
    replaceFile(this.path, text, "the recording");
  }
}

/** Whether `path` is a case or a mocks file, which even `--force` must not overwrite after a typo. */
function isCaseOrMocksFile(path: string): boolean {
  try {
    const { value } = parseYaml(readText(path), path).root;
    return Array.isArray(value) ||
      isJsonObject(value) && ["evals", "mocks", "llm", "rules"].some((key) => key in value);
  } catch {
    return false; // --force may replace a playbook that cannot be parsed.
  }
}
