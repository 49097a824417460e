// Checks the code against the layout table in docs/building.md.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/cli.ts";

const readFile = (path) => readFileSync(ROOT + path, "utf8");
const readCode = (path) => readFile(path).replace(/^\s*(\/\/|\/?\*).*$/gm, "");
const SOURCES = readdirSync(`${ROOT}lib`, { recursive: true }).filter((path) => path.endsWith(".ts"))
  .map((path) => `lib/${path}`);

/** The directories of `lib`, in the order of the table's rows. */
const LAYERS = Array.from(readFile("docs/building.md").matchAll(/^\| `lib\/(\w+)\/` /gm), ([, name]) => name);

function listImports(path) {
  return Array.from(
    readCode(path).matchAll(/(?:\bfrom |^import |\bimport\()"([^"]+)"/gm),
    ([, target]) => target.startsWith(".") ? join(dirname(path), target) : target,
  );
}

/** `start` and every node that `getEdges` leads to from it. */
function listReachable(start, getEdges) {
  const reached = new Set([start]);
  for (const node of reached) getEdges(node).forEach((next) => reached.add(next));
  return [...reached];
}

const listDependencies = (entry) => listReachable(entry, (path) => path.endsWith(".ts") ? listImports(path) : []);

const IMPORTS = SOURCES.flatMap((path) =>
  listImports(path).filter((target) => target.startsWith("lib/")).map((target) => [path, target])
);

Deno.test("each directory imports only from the rows above it", () => {
  assert.deepEqual(LAYERS.toSorted(), readdirSync(`${ROOT}lib`).sort());
  const getRow = (path) => LAYERS.indexOf(path.split("/")[1]);
  assert.deepEqual(IMPORTS.filter(([path, target]) => getRow(target) > getRow(path)), []);
});

Deno.test("no subdirectories import each other, directly or through a third", () => {
  const edges = IMPORTS.flatMap(([path, target]) => {
    const [from, to] = [path, target].map((file) => dirname(file).split("/"));
    const depth = from.findIndex((name, index) => name !== to[index]);
    const areSiblings = depth > 1 && depth < to.length;
    return areSiblings ? [[from, to].map((names) => names.slice(0, depth + 1).join("/")).concat(path)] : [];
  });
  const getEdges = (directory) => edges.filter(([from]) => from === directory).map(([, to]) => to);
  assert.deepEqual(edges.filter(([from, to]) => listReachable(to, getEdges).includes(from)), []);
});

Deno.test("only lib/platform names a runtime", () => {
  const runtime = /\b(Deno\.|process\.(env|exit|argv|std)|Buffer\b)|"node:(?!path")/;
  // These hold source that runs inside an agent, or inside a Node process that it starts.
  const exempt = /^lib\/(platform\/|(agents\/(\w+\/)?(\w+_processes|probe)|shims\/relocation)\.ts$)/;
  assert.deepEqual(SOURCES.filter((path) => !exempt.test(path) && runtime.test(readCode(path))), []);
});

Deno.test("mod.ts reaches no I/O", () => {
  const pure = /^(mod\.ts|lib\/(util|json|core|matching|config|mocks)\/.*|zod\/mini|js-yaml|re2js)$/;
  assert.deepEqual(listDependencies("mod.ts").filter((path) => !pure.test(path)), []);
});

Deno.test("no module is unused", () => {
  const entries = ["mod.ts", "mock_llm.ts", "mock_mcp.ts", "run.ts", "cli.ts", "lib/platform/node/runtime.ts"];
  const reached = entries.flatMap(listDependencies);
  assert.deepEqual(SOURCES.filter((path) => !reached.includes(path)), []);
});

Deno.test("the npm package has JSR's name and version, and no dependency", () => {
  const [npm, jsr] = ["package.json", "deno.json"].map((path) => JSON.parse(readFile(path)));
  assert.deepEqual([npm.name, npm.version, npm.dependencies], [jsr.name, jsr.version, undefined]);
  assert.deepEqual(Object.keys(npm.exports), [...Object.keys(jsr.exports), "./package.json"]);
});
