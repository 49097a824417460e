import { InputError } from "../../core/input_error.ts";
import { setExactNumber } from "../../json/exact_numbers.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import { quote } from "../../util/text.ts";
import { Source, type SourceNode } from "./source.ts";
import { describeSyntaxError } from "./describe_syntax_error.ts";
import { checkSpaces } from "./invalid_spaces.ts";
import {
  type Event,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from "./yaml.ts";

/** A node, with its size after aliases are expanded. */
interface MeasuredNode extends SourceNode {
  valueCount: number;
  characterCount: number;
  depth: number;
}

/** Parses one YAML or JSON document to JSON data with positions. An empty document is `undefined`. */
export function parseYaml(text: string, file: string): Source {
  if (text.length > LIMITS.fileBytes) {
    throw new InputError({
      code: "limit_exceeded",
      message: `${file}: is larger than the limit of ${formatMebibytes(LIMITS.fileBytes)}`,
    });
  }
  if (text.length > LIMITS.marks && hasTooManyMarks(text)) {
    throw new InputError({
      code: "limit_exceeded",
      message: `${file}: holds more than the limit of ${LIMITS.marks} commas, colons, dashes and brackets`,
    });
  }
  let source = new Source(text.replace(/^\ufeff/, ""), file);
  for (let budget = LIMITS.fileBytes;; budget -= text.length) {
    try {
      buildTree(source, parseEvents(source.text, { maxDepth: LIMITS.depth }));
      return source;
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const position = error.mark?.position ?? 0;
      // Accepts a closing bracket aligned with its key by indenting it. js-yaml's errors have no code, only `reason`.
      if (error.reason !== "deficient indentation" || !/[\]}]/.test(source.text[position] ?? "") || budget < 0) {
        const isInTag = /(^|[\s[{,])!\S*$/.test(source.text.slice(Math.max(0, position - 500), position));
        const description = `not valid YAML or JSON: ${describeSyntaxError(error.reason, source.text, position)}`;
        throw new InputError(
          source.createDiagnostic(isInTag ? "unsupported_tag" : "syntax_error", description, position),
        );
      }
      source = new Source(`${source.text.slice(0, position)} ${source.text.slice(position)}`, file);
    }
  }
}

function hasTooManyMarks(text: string): boolean {
  const mark = /[,:[{]|[-?]\s/g;
  for (let markCount = 0; mark.test(text);) if (++markCount > LIMITS.marks) return true;
  return false;
}

function buildTree(source: Source, events: Event[]): void {
  const { text } = source;
  const anchors = new Map<string, MeasuredNode>();
  let eventIndex = 0;
  let position = 0;

  function throwParseError(code: string, description: string, offset = position): never {
    throw new InputError(source.createDiagnostic(code, description, offset));
  }

  /** `key` is the key of the node in its map or list. */
  function readNode(key?: string): MeasuredNode {
    const event = events[eventIndex++];
    if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) {
      throwParseError("syntax_error", "expected a value");
    }
    const anchor = event.anchorStart < 0 ? undefined : text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      position = event.anchorStart - 1;
      return {
        ...anchors.get(anchor!) ??
          throwParseError("unknown_anchor", `*${anchor} names no finished anchor: quote text that starts with *`),
        offset: position,
      };
    }
    const tag = event.tagStart < 0 ? "" : text.slice(event.tagStart, event.tagEnd);
    if (tag && !/^!!(str|int|float|bool|null|seq|map)$/.test(tag)) {
      throwParseError(
        "unsupported_tag",
        `the tag ${quote(tag)} is not supported: quote text that starts with !`,
        event.tagStart,
      );
    }
    const measured = event.type === EVENT_ID.SCALAR
      ? readScalar(event, tag, key)
      : readCollection(event.type === EVENT_ID.MAPPING, event.start);
    if (anchor !== undefined) anchors.set(anchor, measured);
    return measured;
  }

  function readScalar(event: ScalarEvent, tag: string, key?: string): MeasuredNode {
    const quoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
    if (event.valueStart >= 0) position = event.valueStart - Number(quoted);
    const value = getScalarValue(text, event);
    const spaceIssue = event.style === SCALAR_STYLE.PLAIN &&
      checkSpaces(value, key);
    if (spaceIssue) throwParseError("invalid_space", spaceIssue);
    const measured: MeasuredNode = { value, offset: position, valueCount: 1, characterCount: value.length, depth: 0 };
    if (tag ? tag !== "!!str" : event.style === SCALAR_STYLE.PLAIN) resolvePlainScalar(measured, value);
    return measured;
  }

  function readCollection(isMapping: boolean, start: number): MeasuredNode {
    const container = (isMapping ? {} : []) as Record<string, unknown>;
    const children = new Map<string, SourceNode>();
    const measured: MeasuredNode = {
      value: container,
      offset: position = start,
      children,
      valueCount: 1,
      characterCount: 0,
      depth: 1,
    };
    const addChild = (key: string, child: SourceNode): void => {
      children.set(key, child);
      container[key] = child.value;
      if (child.decimal) setExactNumber(container, key, child.decimal);
    };
    const merged: SourceNode[] = [];
    while (events[eventIndex].type !== EVENT_ID.POP) {
      const keyNode = isMapping ? readNode() : undefined;
      if (keyNode?.children) {
        throwParseError("invalid_key", "a key must be text: quote a value that starts with {{", keyNode.offset);
      }
      const key = keyNode ? keyNode.rawText ?? String(keyNode.value) : String(children.size);
      if (children.has(key)) throwParseError("duplicate_key", `duplicate key ${quote(key)}`);
      if (key === "__proto__") throwParseError("invalid_key", 'the key "__proto__" is not supported');
      const child = readNode(key);
      if (keyNode) child.offset = keyNode.offset;
      if (keyNode?.rawText !== "<<") addChild(key, child);
      else for (const map of Array.isArray(child.value) ? child.children!.values() : [child]) merged.push(map);
      measured.valueCount += child.valueCount;
      measured.characterCount += child.characterCount + (keyNode?.characterCount ?? 0);
      measured.depth = Math.max(measured.depth, child.depth + 1);
      if (measured.valueCount > LIMITS.values || measured.characterCount > LIMITS.fileBytes) {
        throwParseError(
          "limit_exceeded",
          `with aliases expanded, this is past the limit of ${LIMITS.values} values or ${
            formatMebibytes(LIMITS.fileBytes)
          }`,
        );
      }
      if (measured.depth > LIMITS.depth) {
        throwParseError("limit_exceeded", `this nests deeper than the limit of ${LIMITS.depth} levels`);
      }
    }
    eventIndex++;
    // A map's own keys override merged keys, and earlier merged maps override later ones.
    for (const map of merged) {
      if (!isJsonObject(map.value)) throwParseError("invalid_merge", "<< takes a map or a list of maps", map.offset);
      for (const [key, child] of map.children!) if (!children.has(key)) addChild(key, child);
    }
    return measured;
  }

  while (eventIndex++ < events.length) {
    const root = readNode();
    eventIndex++;
    if (root.rawText === "") continue;
    if (source.root.value !== undefined) {
      throwParseError("multiple_documents", "a second document starts here: a file holds one", root.offset);
    }
    source.root = root;
  }
}

/** Resolves an unquoted scalar's type as skilltest does: YAML 1.2, except that `007` is a string. */
function resolvePlainScalar(node: SourceNode, rawText: string): void {
  node.rawText = rawText;
  if (/^(|~|null|Null|NULL)$/.test(rawText)) node.value = null;
  else if (/^(true|True|TRUE|false|False|FALSE)$/.test(rawText)) node.value = rawText.length === 4;
  else if (/^[-+]?(0|[1-9]\d{0,299}|0x[\da-fA-F]{1,200}|0o[0-7]{1,200}|0b[01]{1,200})$/.test(rawText)) {
    const magnitude = BigInt(rawText.replace(/^[-+]/, ""));
    node.decimal = String(rawText[0] === "-" ? -magnitude : magnitude);
    node.value = Number(node.decimal);
  } else if (/^[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?$/.test(rawText) && Number.isFinite(+rawText)) {
    node.decimal = rawText;
    node.value = Number(rawText);
  }
}
