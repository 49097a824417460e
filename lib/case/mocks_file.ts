import { InputError } from "../core/input_error.ts";
import { isJsonObject } from "../json/json_object.ts";
import { resolvePlaceholders } from "../config/placeholders.ts";
import { assertValidSource, type ValidationIssue } from "../config/schema/validate.ts";
import { parseYaml } from "../config/yaml/parse_yaml.ts";
import type { Source } from "../config/yaml/source.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import { bindScope } from "../mocks/engine/match_scope.ts";
import { callDeclarationsSchema, declarationsSchema } from "../mocks/formats/declaration_schema.ts";
import { parseMockDeclarations } from "../mocks/formats/parse_mocks.ts";
import { findShadowedMocks } from "../mocks/formats/shadowed_mocks.ts";
import { readStubs } from "../mocks/formats/stub_files.ts";
import { createRelativeReader, readText } from "../platform/files.ts";
import { runtime } from "../platform/runtime.ts";

/** Loads the declarations in the file at `path`, or none if `path` is undefined. */
export function loadMocks(path?: string, schema = declarationsSchema): MockDecl[] {
  if (path === undefined) return [];
  const source = parseYaml(readText(path), path);
  if (source.root.value == null) {
    throw new InputError({
      code: "empty_file",
      message: `${path}: is empty: to mock nothing, write [] or leave --mocks out`,
    });
  }
  return readMocks(source, schema);
}

/** Validates the declarations in `source`, and reads their stubs' files. */
export function readMocks(source: Source, schema = declarationsSchema): MockDecl[] {
  const issues: ValidationIssue[] = [];
  const basePath = isJsonObject(source.root.value) ? ["mocks"] : [];
  const decls = readStubs(parseMockDeclarations(source, schema), createRelativeReader(source.file), basePath, issues);
  assertValidSource(source, [...issues, ...findShadowedMocks([], decls, basePath)]);
  return decls;
}

/** `loadMocks` without program mocks, for an agent that works in `workspace`. */
export function loadCallMocks(path: string | undefined, workspace: string): MockDecl[] {
  return bindWorkspace(loadMocks(path, callDeclarationsSchema), workspace);
}

/** Resolves the placeholders and paths of `decls` for an agent that works in `workspace`, with this process's HOME. */
export function bindWorkspace(decls: readonly MockDecl[], workspace: string): MockDecl[] {
  return bindScope(resolvePlaceholders(decls, workspace), { workspace, home: runtime.env("HOME") });
}
