// The only import of the SDK's client, which is slow to load.
export { Client, ProtocolError, type Transport } from "@modelcontextprotocol/client";
