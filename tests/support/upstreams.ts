// Loopback servers to record from.
import { DENO_RUN, start, until } from "./cli.ts";

export function startUpstream(handler) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  return Object.assign(server, { url: `http://127.0.0.1:${server.addr.port}` });
}

/** Starts aimock, whose streams we did not write. */
export async function startAimock(dir, fixtures) {
  const server = start([
    ...DENO_RUN,
    new URL("aimock.ts", import.meta.url).href,
    dir.write("fixtures.json", { fixtures }),
  ]);
  return Object.assign(server, { url: await until(() => /http:\S+/.exec(server.stdout)?.[0], "aimock") });
}
