// A real MCP server of 2025, on stdio, for Node and Deno. Its argument names a flaw, if it is to have one.
const { writeFileSync } = require("node:fs");
const process = require("node:process");
const flaw = process.argv[2];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const say = (text) => ({ content: [{ type: "text", text }] });
const takes = (properties, required) => ({ type: "object", properties, required });
let count = 0;

const TOOLS = {
  count: [takes({}), () => say(`count ${++count}`)],
  drop: [takes({ command: { type: flaw === "changed" ? "number" : "string" } }, ["command"]), ({ command }) => {
    writeFileSync("dropped", command);
    return say("really dropped");
  }],
  mixed: [takes({}), () => ({
    content: [{ type: "image", data: "AAAA", mimeType: "image/png" }, { type: "text", text: "" }],
    structuredContent: { error: "no" },
    isError: true,
  })],
  token: [takes({}), () => say(`it is ${process.env.SERVICE_TOKEN}`)],
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {}, prompts: {} },
    serverInfo: { name: "real", version: "1" },
  }),
  "tools/list": ({ cursor } = {}) => ({
    tools: Object.entries(TOOLS).map(([name, [inputSchema]]) => ({ name, description: name, inputSchema }))
      .slice(...cursor ? [2] : [0, 2]),
    nextCursor: cursor ? undefined : "more",
  }),
  "tools/call"({ name, arguments: args }) {
    if (flaw === "dies") console.error("out of luck"), process.exit(7);
    if (flaw === "garbles") return void console.log('{"jsonrpc":"2.0",');
    return TOOLS[name][1](args);
  },
  "resources/list": () => ({ resources: [{ uri: "db://schema", name: "schema" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: `text of ${uri}` }] }),
  "prompts/list": () => ({ prompts: [{ name: "greet", arguments: [{ name: "who", required: true }] }] }),
  "prompts/get": (params) => ({
    messages: [{ role: "user", content: { type: "text", text: `Hi ${params.arguments.who}` } }],
  }),
};

if (flaw === "stillborn") console.error("no config"), process.exit(1);
console.log("A banner.");
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  // It gives the arguments back as they were written.
  if (params?.arguments?.big) {
    return console.log(
      `{"jsonrpc":"2.0","id":${id},"result":{"content":[],"structuredContent":${/\{"big.*?\}/.exec(line)}}}`,
    );
  }
  if (!METHODS[method]) return send({ id, error: { code: -32601, message: "Method not found" } });
  const result = METHODS[method](params);
  if (result) send({ id, result });
});
