// The only import of the JSON and TOML parsers. Each function throws an `InputError` with the position of a syntax error.
import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { Source, type SourceNode } from "../../config/yaml/source.ts";
import { InputError } from "../../core/input_error.ts";

/** Parses JSON. `jsonc` allows comments and trailing commas. The last of duplicate keys wins. */
export function parseJsonSource(text: string, file: string, mode: "json" | "jsonc"): Source {
  const source = new Source(text, file);
  try {
    const { body } = parse(text, { mode, allowTrailingCommas: mode === "jsonc" });
    source.root = convertJsonNode(body, body.loc.start.offset);
  } catch (error) {
    const { message, offset = 0 } = error as Error & { offset?: number };
    throwSyntaxError(source, `not valid JSON: ${message.replace(/\.? \(\d+:\d+\)$/, "")}`, offset);
  }
  return source;
}

/** Parses TOML 1.1. */
export function parseTomlSource(text: string, file: string): Source {
  const source = new Source(text, file);
  try {
    const program = parseTOML(text, { tomlVersion: "1.1" });
    source.root.value = getStaticTOMLValue(program);
    addTomlOffsets(source.root, program.body[0]);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throwSyntaxError(source, `not valid TOML: ${error.message}`, error.index);
  }
  return source;
}

function throwSyntaxError(source: Source, message: string, offset: number): never {
  throw new InputError({ ...source.createDiagnostic("syntax_error", message, offset), message });
}

function convertJsonNode(node: ValueNode, offset: number): SourceNode {
  if (node.type === "Array") {
    const items = node.elements.map(({ value }) => convertJsonNode(value, value.loc.start.offset));
    const children = new Map(items.map((item, index) => [String(index), item]));
    return { value: items.map(({ value }) => value), offset, children };
  }
  if (node.type !== "Object") return { value: "value" in node ? node.value : null, offset };
  const children = new Map(node.members.map(({ name, value, loc }) => [
    name.type === "String" ? name.value : name.name,
    convertJsonNode(value, loc.start.offset),
  ]));
  return { value: Object.fromEntries(Array.from(children, ([key, { value }]) => [key, value])), offset, children };
}

function addTomlOffsets(parent: SourceNode, node: AST.TOMLNode): void {
  const addPath = (keys: readonly (string | number)[], offset: number): SourceNode =>
    keys.map(String).reduce((table, key) => {
      const children = table.children ??= new Map();
      if (!children.has(key)) children.set(key, { value: (table.value as Record<string, unknown>)[key], offset });
      return children.get(key)!;
    }, parent);
  if (node.type === "TOMLKeyValue") {
    addTomlOffsets(addPath(getStaticTOMLValue(node.key), node.range[0]), node.value);
  } else if (node.type === "TOMLArray") {
    node.elements.forEach((element, index) => addTomlOffsets(addPath([index], element.range[0]), element));
  } else if (node.type === "TOMLTable" || node.type === "TOMLInlineTable" || node.type === "TOMLTopLevelTable") {
    const table = node.type === "TOMLTable" ? addPath(node.resolvedKey, node.range[0]) : parent;
    for (const child of node.body) addTomlOffsets(table, child);
  }
}
