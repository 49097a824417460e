// Converts between settings and their text. Import it on demand: its parsers are slow to load.
import { stringify } from "smol-toml";
import type { Source } from "../config/yaml/source.ts";
import { InputError } from "../core/input_error.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { parseJsonSource, parseTomlSource } from "./inventory/parse_config.ts";
import type { ConfigFormat } from "./inventory/read_config.ts";

/** Parses the `text` of `file`, whose root must be an object. Throws an `InputError` with the position of a fault. */
export function parseSettings(
  text: string,
  file: string,
  format: ConfigFormat,
): { source: Source; settings: JsonObject } {
  const content = text.replace(/^\ufeff/, "");
  let source: Source;
  try {
    source = format === "toml"
      ? parseTomlSource(content, file)
      : parseJsonSource(content.trim() ? content : "{}", file, format);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [{ code, message, location }] = error.diagnostics;
    throw new InputError({ code, location, message: `${file}:${location!.line}:${location!.column}: ${message}` });
  }
  if (isJsonObject(source.root.value)) return { source, settings: source.root.value };
  throw new InputError(source.createDiagnostic("invalid_type", "must be an object", source.root.offset));
}

/** The text of `settings` for the file at `path`. */
export function formatSettings(settings: JsonObject, path: string): string {
  return path.endsWith(".toml") ? stringify(settings) : JSON.stringify(settings);
}
