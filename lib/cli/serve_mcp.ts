import { createRouter } from "../http/router.ts";
import type { HttpHandler } from "../platform/http_types.ts";
import { Player } from "../llm/playback/player.ts";
import type { Service, ServiceOptions } from "../llm/service/service.ts";
import { loadFake } from "../mcp/fake/load_fake.ts";
import { FakeServer } from "../mcp/serve/fake_server.ts";
import { watchFile } from "../platform/watch_file.ts";
import { warn } from "./output.ts";
import { reload } from "./reload.ts";

/** Adds a fake MCP server at /mcp to `model`. Its requests are recorded in `model.journal`. */
export async function addMcpRoute(
  model: Service,
  path: string,
  { host, onExchange }: ServiceOptions,
): Promise<HttpHandler> {
  const recordProblem = (problem?: string): unknown =>
    problem && model instanceof Player && model.addProblem(`MCP: ${problem}`);
  const onRejection = (problem: string): void => (recordProblem(problem), warn(`understudy: ${problem}`));
  const server = new FakeServer(await loadFake(path), { onRequestError: onRejection });
  watchFile(path, () => reload(path, "fake", async () => server.load(await loadFake(path))));
  const mcp = server.createHttpHandler({
    host,
    onExchange({ body, ...rest }): void {
      const exchange = { api: "mcp", method: "POST", path: "/mcp", ...rest };
      recordProblem(rest.problem);
      model.journal.add(exchange, body);
      onExchange?.(exchange);
    },
  });
  model.onReset = () => server.load();
  return createRouter(new Map([["/mcp", mcp]]), model);
}
