import { InputError } from "../../core/input_error.ts";
import { assertValidSource, validateSource, type ValidationIssue } from "../../config/schema/validate.ts";
import { findNearest } from "../../util/suggest.ts";
import { getErrorMessage } from "../../util/text.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import type { Path, Source } from "../../config/yaml/source.ts";
import { readContentBlock, type ReadFile, resolveStubFiles } from "../../mocks/formats/stub_files.ts";
import { createRelativeReader, readText } from "../../platform/files.ts";
import { toCanonicalJson } from "../backend.ts";
import { listChanges } from "./catalog.ts";
import type { McpFake, ToolListing } from "./fake.ts";
import { fakeSchema } from "./fake_schema.ts";

/** Loads a fake and the files that it references. Throws an `InputError` with every issue. */
export async function loadFake(path: string): Promise<McpFake> {
  return await parseFake(parseYaml(readText(path), path));
}

/** `loadFake` for a parsed file. */
export async function parseFake(source: Source): Promise<McpFake> {
  if (source.root.value == null) {
    throw new InputError({
      code: "empty_file",
      message: `${source.file}: is empty: an MCP file has tools, resources or prompts`,
    });
  }
  const issues: ValidationIssue[] = [];
  const fake = await resolveFake(validateSource(fakeSchema, source), createRelativeReader(source.file), [], issues);
  assertValidSource(source, issues);
  return fake;
}

/** Reads the files that a valid `fake` references, and checks its JSON Schemas and `calls`. Adds to `issues`. */
export async function resolveFake(
  fake: McpFake,
  read: ReadFile,
  basePath: Path,
  issues: ValidationIssue[],
): Promise<McpFake> {
  const { compileSchema, findMisspelledKeyword } = await import("../../config/schema/json_schema.ts");
  const catchIssue = <T>(code: string, path: Path, operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      issues.push({ code, path: [...basePath, ...path], message: getErrorMessage(error) });
    }
  };
  const checkSchemas = (tool: ToolListing, path: Path): void => {
    for (const key of ["input_schema", "output_schema"] as const) {
      catchIssue("invalid_json_schema", [...path, key], () => {
        const misspelling = findMisspelledKeyword(tool[key]);
        if (misspelling) throw new Error(misspelling);
        if (tool[key]) compileSchema(tool[key]);
      });
    }
  };
  for (const { kind, key, change, path } of listChanges(fake)) {
    const keys = Object.keys(fake[kind] ?? {});
    if (!keys.includes(key)) {
      const suggestion = findNearest(key, keys);
      const hint = suggestion ? `did you mean "${suggestion}"?` : "define it there, with unlisted: true";
      issues.push({ code: "unknown_key", path: [...basePath, ...path], message: `is not under ${kind}: ${hint}` });
    }
    if (kind === "tools" && typeof change === "object") checkSchemas(change, path);
  }
  const tools = mapValues(fake.tools, (tool, name) => {
    checkSchemas(tool, ["tools", name]);
    const toolPath = [...basePath, "tools", name];
    const seen = new Set<string>();
    const calls = tool.calls?.map((call, i) => {
      if (seen.size === seen.add(toCanonicalJson(call.arguments)).size) {
        const reason = "are those of an earlier call: for one answer after another, give that one a list under stub";
        issues.push({ code: "duplicate_arguments", path: [...toolPath, "calls", i, "arguments"], message: reason });
      }
      // A recording may contain invalid arguments that the real server rejected.
      const declared = JSON.stringify(call.stub ?? "").includes('"error":')
        ? []
        : Object.keys(Object(tool.input_schema?.properties));
      for (const key of Object.keys(call.arguments).filter((key) => !declared.includes(key))) {
        const suggestion = findNearest(key, declared.filter((each) => !(each in call.arguments)));
        if (suggestion) {
          issues.push({
            code: "unknown_key",
            path: [...toolPath, "calls", i, "arguments", key],
            message: `is not in input_schema: did you mean "${suggestion}"?`,
          });
        }
      }
      return resolveStubFiles(call, read, [...toolPath, "calls", i], issues);
    });
    return { ...resolveStubFiles(tool, read, toolPath, issues), calls };
  });
  const resources = mapValues(fake.resources, (resource, uri) => {
    if (typeof resource === "string" || resource.file === undefined) return resource;
    const { file, ...rest } = resource;
    const block = catchIssue("unreadable_file", ["resources", uri, "file"], () => readContentBlock(file, read)) as
      | Record<string, string>
      | undefined;
    return { mime_type: block?.mimeType, ...rest, text: block?.text, blob: block?.data };
  });
  return { ...fake, tools, resources };
}

function mapValues<T>(
  map: Record<string, T> | undefined,
  mapValue: (value: T, key: string) => T,
): Record<string, T> | undefined {
  return map && Object.fromEntries(Object.entries(map).map(([key, value]) => [key, mapValue(value, key)]));
}
