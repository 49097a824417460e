// The only import of the SDK's server, which is slow to load.
export {
  createMcpHandler,
  isSpecType,
  ProtocolError,
  ResourceNotFoundError,
  Server,
  type ServerContext,
  SUPPORTED_PROTOCOL_VERSIONS,
  type Transport,
  UriTemplate,
} from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";
