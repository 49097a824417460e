import type { JsonObject } from "../../json/json_object.ts";
import { LIST_KINDS, type ListKind, type ServerCatalog } from "../backend.ts";
import { type Client, ProtocolError } from "../sdk_client.ts";

const METHOD_NOT_FOUND = -32601;

/** Reads all lists of the server that `client` is connected to. */
export async function fetchCatalog(client: Client, onDropped?: (description: string) => void): Promise<ServerCatalog> {
  const catalog: ServerCatalog = {
    instructions: client.getInstructions(),
    icons: client.getServerVersion()?.icons,
    changingLists: LIST_KINDS.filter((kind) => client.getServerCapabilities()?.[kind]?.listChanged),
  };
  for (const kind of LIST_KINDS) Object.assign(catalog, await fetchList(client, kind, onDropped));
  return catalog;
}

/** Reads the list `kind`, if the server has that capability. */
export async function fetchList(
  client: Client,
  kind: ListKind,
  onDropped?: (description: string) => void,
): Promise<ServerCatalog> {
  if (!client.getServerCapabilities()?.[kind]) return {};
  const options = { cacheMode: "refresh" } as const;
  const checkMeta = <Result extends JsonObject>(result: Result): Result => {
    if (removeServerInfo(result)._meta) onDropped?.(`the _meta of the list of ${kind} itself`);
    return result;
  };
  if (kind === "tools") return { tools: checkMeta(await client.listTools(undefined, options)).tools };
  if (kind === "prompts") return { prompts: checkMeta(await client.listPrompts(undefined, options)).prompts };
  const ignoreMethodNotFound = (error: unknown): undefined => {
    if (!(error instanceof ProtocolError && error.code === METHOD_NOT_FOUND)) throw error;
  };
  return {
    resources: (await client.listResources(undefined, options).then(checkMeta, ignoreMethodNotFound))?.resources ?? [],
    resourceTemplates: (await client.listResourceTemplates(undefined, options).then(checkMeta, ignoreMethodNotFound))
      ?.resourceTemplates,
  };
}

/** Removes the identity that the 2026 protocol adds to each result's `_meta`. Our own server adds its own. */
export function removeServerInfo({ _meta, ...result }: JsonObject): JsonObject {
  const { "io.modelcontextprotocol/serverInfo": _serverInfo, ...meta } = _meta as JsonObject ?? {};
  return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
}
