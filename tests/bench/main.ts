// Usage: deno task bench [GROUP]... or deno task bench scaling [PART OF A NAME]
import { binary, BUILDS, llmock, npm, oneharness, wrk } from "./contestants.ts";
import { hooks, servedHook } from "./hooks.ts";
import { heading } from "./measure.ts";
import { comparePlugins } from "./plugins.ts";
import { programCost, runCost } from "./runs.ts";
import { measureScaling } from "./scaling.ts";
import { flatMemory, mcpCalls, sessions, startUp, throughput } from "./servers.ts";
import { compareTable } from "./table.ts";

const COMPARISONS = {
  start: startUp,
  ...wrk && { load: throughput, mcp: mcpCalls, memory: flatMemory },
  session: sessions,
  hook: hooks,
  served: servedHook,
  run: runCost,
  program: programCost,
};
const ALL = [...Object.keys(COMPARISONS), "table", "plugin", "scaling"];
const [only] = Deno.args[0] === "scaling" ? Deno.args.slice(1) : [];
const groups = only ? ["scaling"] : Deno.args.length > 0 ? Deno.args : ALL;

for (const [name, path] of Object.entries({ llmock, oneharness, wrk, [BUILDS[0]]: binary, [BUILDS[1]]: npm })) {
  if (!path) console.log(`${name} is missing, so its figures are left out.`);
}
const unknown = groups.find((name) => !ALL.includes(name));
if (unknown) throw new Error(`There is no group ${unknown}: expected one of ${ALL.join(", ")}`);

const compared = groups.filter((name) => name in COMPARISONS);
if (compared.length > 0) heading("Measure", "Source", "Binary", "Node", "Peer", "Floor", "Scores", "Targets", "Missed");
for (const name of compared) await COMPARISONS[name]();
if (groups.includes("table")) await compareTable();
if (groups.includes("plugin")) await comparePlugins();
if (groups.includes("scaling")) await measureScaling(only);
