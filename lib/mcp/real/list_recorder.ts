import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { LIST_KINDS, type ListKind, type ServerCatalog, toCanonicalJson } from "../backend.ts";
import type { ListChanges } from "../fake/fake.ts";

type Listings = Partial<Record<ListKind, Record<string, JsonObject>>>;

/** Records a real server's lists, and their changes, in the format of a fake. */
export class ListRecorder {
  /** The first definition of each item that the server has listed. One that it added later is `unlisted`. */
  listings: Listings;
  #current: Listings;
  #lastCatalog?: ServerCatalog;

  constructor(catalog: ServerCatalog, readonly onOmission: (description: string) => void) {
    this.listings = structuredClone(this.#current = this.#toListings(catalog));
  }

  /** Whether the server has ever listed the tool `name`. */
  hasTool(name: string): boolean {
    return Object.hasOwn(this.listings.tools ?? {}, name);
  }

  /** Adds the changes since the previous `catalog` to `stub`. Without a `stub`, replaces the initial lists. */
  recordChanges(catalog: ServerCatalog, stub?: { list_changed?: ListChanges }): void {
    if (catalog === this.#lastCatalog) return;
    this.#lastCatalog = catalog;
    const previous = this.#current;
    this.#current = this.#toListings(catalog);
    if (!stub) return void (this.listings = structuredClone(this.#current));
    for (const kind of LIST_KINDS) {
      const [before, after] = [previous, this.#current].map((listings) =>
        new Map(Object.entries(listings[kind] ?? {}))
      );
      for (const key of new Set([...before.keys(), ...after.keys()])) {
        const listing = after.get(key);
        if (isEqual(before.get(key), listing)) continue;
        const items = this.listings[kind]!;
        if (!Object.hasOwn(items, key)) items[key] = { ...listing, unlisted: true };
        const change = listing !== undefined && (isEqual(listing, { ...items[key], unlisted: undefined }) || listing);
        ((stub.list_changed ??= {})[kind] ??= {})[key] = change;
      }
    }
  }

  #toListings({ tools, resources, resourceTemplates = [], prompts }: ServerCatalog): Listings {
    for (const { name, execution } of tools ?? []) {
      if (isJsonObject(execution) && (execution.taskSupport ?? "forbidden") !== "forbidden") {
        this.onOmission(`execution.taskSupport of the tool ${name}`);
      }
    }
    return {
      tools: tools && Object.fromEntries(
        tools.map(({ name, title, description, icons, _meta, inputSchema, outputSchema, annotations }) => [
          name,
          { title, description, icons, _meta, input_schema: inputSchema, output_schema: outputSchema, annotations },
        ]),
      ),
      resources: resources && Object.fromEntries(
        [...resources, ...resourceTemplates].map(({ uri, uriTemplate, mimeType, ...others }) => [
          uri ?? uriTemplate,
          { ...others, mime_type: mimeType },
        ]),
      ),
      prompts: prompts && Object.fromEntries(prompts.map(({ name, ...others }) => [name, others])),
    };
  }
}

function isEqual(first: unknown, second: unknown): boolean {
  return toCanonicalJson({ value: first }) === toCanonicalJson({ value: second });
}
