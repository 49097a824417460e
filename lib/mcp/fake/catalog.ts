// The lists of a fake, in MCP's format.
import type { Path } from "../../config/yaml/source.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { listStubs } from "../../mocks/formats/stub_schema.ts";
import { LIST_KINDS, type ListedTool, type ListKind, type ServerCatalog } from "../backend.ts";
import type { FakePrompt, FakeResource, FakeStub, ListChanges, Listing, McpFake, ToolListing } from "./fake.ts";

/** Builds the lists of `fake`, after `changes`. */
export function createCatalog(fake: McpFake, changes: ListChanges = {}): ServerCatalog {
  const { instructions, icons, tools, resources, prompts } = fake;
  const declaredChanges = listChanges(fake);
  const listResources = (templates: boolean): JsonObject[] | undefined =>
    resources && selectListed(resources, normalizeResource, changes.resources)
      .filter(([uri]) => isTemplate(uri) === templates)
      .map(([uri, listing]) => {
        const { name = uri, mime_type: mimeType, size, annotations } = listing;
        return {
          [templates ? "uriTemplate" : "uri"]: uri,
          name,
          ...getCommonFields(listing),
          mimeType,
          size,
          annotations,
        };
      });
  return {
    instructions,
    icons,
    changingLists: LIST_KINDS.filter((kind) => declaredChanges.some((change) => change.kind === kind)),
    tools: tools && selectListed(tools, (tool) => tool, changes.tools).map(toListedTool),
    hiddenTools: Object.entries(tools ?? {}).filter(([name, { unlisted }]) =>
      unlisted && !declaredChanges.some(({ kind, key }) => kind === "tools" && key === name)
    ).map(toListedTool),
    resources: listResources(false),
    resourceTemplates: listResources(true),
    prompts: prompts && selectListed(prompts, normalizePrompt, changes.prompts)
      .map(([name, listing]) => ({ name, ...getCommonFields(listing), arguments: listing.arguments })),
  };
}

/** Each tool that `fake` defines, whether it is listed or not. */
export function listAllTools({ tools = {} }: McpFake): ListedTool[] {
  return Object.entries(tools).map(toListedTool);
}

/** Each stub of `fake` that is a map, with its path. */
export function listStubMaps({ tools = {} }: McpFake): { stub: Exclude<FakeStub, string>; path: Path }[] {
  return Object.entries(tools).flatMap(([name, tool]) =>
    [tool, ...tool.calls ?? []].flatMap((answer, index) =>
      listStubs(answer).flatMap(([stub, ...path]) =>
        isJsonObject(stub) ? { stub, path: ["tools", name, ...index > 0 ? ["calls", index - 1] : [], ...path] } : []
      )
    )
  );
}

/** Each item under the `list_changed` of a stub of `fake`, with its path. */
export function listChanges(fake: McpFake): { kind: ListKind; key: string; change: boolean | Listing; path: Path }[] {
  return listStubMaps(fake).flatMap(({ stub: { list_changed }, path }) =>
    LIST_KINDS.flatMap((kind) =>
      Object.entries(list_changed?.[kind] ?? {})
        .map(([key, change]) => ({ kind, key, change, path: [...path, "list_changed", kind, key] }))
    )
  );
}

/** The map form of `resource`. */
export function normalizeResource(resource: string | FakeResource): FakeResource {
  return typeof resource === "string" ? { text: resource } : resource;
}

/** The map form of `prompt`. */
export function normalizePrompt(prompt: string | FakePrompt): FakePrompt {
  return typeof prompt === "string" ? { messages: prompt } : prompt;
}

/** Whether `uri` has a `{name}`. */
export function isTemplate(uri: string): boolean {
  return /\{[^{}]+\}/.test(uri);
}

function selectListed<Item, ItemListing extends Listing>(
  items: Record<string, Item>,
  normalize: (item: Item) => ItemListing & { unlisted?: boolean },
  changes: Record<string, boolean | ItemListing> = {},
): [string, ItemListing][] {
  return Object.entries(items).flatMap(([key, item]): [string, ItemListing][] => {
    const definition = normalize(item);
    const state = Object.hasOwn(changes, key) ? changes[key] : !definition.unlisted;
    return state ? [[key, state === true ? definition : state]] : [];
  });
}

function getCommonFields({ title, description = "", icons, _meta }: Listing): JsonObject {
  return { title, description, icons, _meta };
}

function toListedTool([name, tool]: [string, ToolListing]): ListedTool {
  const { input_schema: inputSchema = { type: "object" }, output_schema: outputSchema, annotations } = tool;
  return { name, ...getCommonFields(tool), inputSchema, outputSchema, annotations };
}
