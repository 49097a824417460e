import { isJsonObject } from "../../json/json_object.ts";
import type { ValidationIssue } from "../../config/schema/validate.ts";
import { isShellAlias } from "../../core/shell_tools.ts";
import { getErrorMessage } from "../../util/text.ts";
import type { Path } from "../../config/yaml/source.ts";
import type { MockDecl } from "../engine/declarations.ts";
import { type ContentBlock, findMediaType, type StubSpec } from "../engine/stub.ts";
import { checkPrintable, describeTextOnlyStub } from "./stub_command.ts";
import { listStubs } from "./stub_schema.ts";

/** Reads the file at a stub's `file` path. */
export type ReadFile = (path: string) => Uint8Array | string;

const MIME_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  wav: "audio/wav",
  mp3: "audio/mpeg",
  ogg: "audio/ogg",
};

/** The MIME type of an image or audio file, from its extension. */
function getMimeType(path: string): string | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1].toLowerCase() ?? "";
  return Object.hasOwn(MIME_TYPES, extension) ? MIME_TYPES[extension] : undefined;
}

/** Reads a file as an image or audio block, according to its extension, or else as a text block. Throws on failure. */
export function readContentBlock(path: string, read: ReadFile): ContentBlock {
  const [mimeType, content] = [getMimeType(path), read(path)];
  if (mimeType) {
    if (typeof content === "string") throw new Error(`cannot read ${path}: it needs bytes, and was read as text`);
    return { type: mimeType.split("/")[0], data: content.toBase64(), mimeType };
  }
  try {
    const text = typeof content === "string" ? content : new TextDecoder("utf-8", { fatal: true }).decode(content);
    if (!checkPrintable(text)) return { type: "text", text };
  } catch {
    // Invalid UTF-8 is reported below.
  }
  throw new Error(
    `cannot read ${path}: it is not UTF-8 text, and not named as one of ${Object.keys(MIME_TYPES).join(", ")}`,
  );
}

/** Returns `owner` with each stub's `file` read into a content block. Read errors are added to `issues`. */
export function resolveStubFiles<T extends Pick<MockDecl, "stub">>(
  owner: T,
  read: ReadFile,
  basePath: Path,
  issues: ValidationIssue[],
): T {
  if (![owner.stub].flat().some((spec) => isJsonObject(spec) && spec.file !== undefined)) return owner;
  const specs = listStubs(owner).map(([spec, ...path]) => {
    if (!isJsonObject(spec) || spec.file === undefined) return spec;
    const { file, content = [], ...rest } = spec as StubSpec & object;
    try {
      return { ...rest, content: [readContentBlock(file!, read), ...content] };
    } catch (error) {
      return issues.push({
        code: "unreadable_file",
        path: [...basePath, ...path, "file"],
        message: getErrorMessage(error),
      }),
        spec;
    }
  });
  return { ...owner, stub: Array.isArray(owner.stub) ? specs : specs[0] };
}

/** Reads the stub files of valid `decls`. Unreadable files and inapplicable stubs are added to `issues`. */
export function readStubs(
  decls: readonly MockDecl[],
  read: ReadFile,
  basePath: Path,
  issues: ValidationIssue[],
): MockDecl[] {
  return decls.map((original, i) => {
    const decl = resolveStubFiles(original, read, [...basePath, i], issues);
    const { program, tool } = decl.match;
    const isCommand = program !== undefined || tool != null && isShellAlias(tool.toLowerCase(), "bash");
    const blockType = isCommand &&
      [decl.stub].flat().map((spec) => isJsonObject(spec) && findMediaType(spec)).find(Boolean);
    if (blockType) {
      issues.push({ code: "invalid_stub", path: [...basePath, i, "stub"], message: describeTextOnlyStub(blockType) });
    }
    return decl;
  });
}
