// An agent for `run` that times its own hook calls, on one connection that it keeps open.
import { event } from "./inputs.ts";

const send = async (url, body) => await (await fetch(url, { method: "POST", body })).text();
const times = [];
for (let i = 0; i < 2000; i++) {
  const start = performance.now();
  const verdict = await send(Deno.env.get("UNDERSTUDY_HOOK_URL"), event("rm -rf build"));
  times.push(performance.now() - start);
  if (!verdict.includes("not in tests")) throw new Error(verdict);
}
const messages = [{ role: "user", content: "not in tests" }];
await send(`${Deno.env.get("OPENAI_BASE_URL")}/chat/completions`, JSON.stringify({ model: "m", messages }));
console.log(times.sort((a, b) => a - b)[times.length >> 1]);
