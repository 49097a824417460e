import type { HttpHandler, HttpResponse } from "./http_types.ts";
import { getErrorMessage } from "../util/text.ts";
import { MachineError } from "./machine_error.ts";
import { runtime } from "./runtime.ts";

/** A listening server. */
export interface Listener {
  /** `host:port`. */
  address: string;
  url: string;
  /** Settles once the server has stopped. */
  finished: Promise<void>;
  /** Stops listening and drops open connections. */
  close(): Promise<void>;
}

/** Where to listen. The default is a free port on loopback. */
export interface ListenOptions {
  host?: string;
  port?: number;
}

/** Serves over HTTP. The server answers as soon as this resolves. */
export async function listen(
  service: HttpHandler,
  { host = "127.0.0.1", port = 0 }: ListenOptions = {},
): Promise<Listener> {
  // A client that disconnects in mid-request causes this too, and never reads the response.
  const onError = (error: unknown): HttpResponse => ({
    status: 400,
    headers: [["content-type", "text/plain"]],
    body: `understudy: cannot read the request: ${getErrorMessage(error)}`,
  });
  const { port: boundPort, finished, stop } = await runtime.serve({ hostname: host, port }, service.fetch, onError)
    .catch((error) => {
      throw new MachineError(`listen on ${host}:${port}`, error);
    });
  const address = `${host.includes(":") ? `[${host}]` : host}:${boundPort}`;
  return {
    address,
    url: `http://${address.replace(/^0\.0\.0\.0:/, "127.0.0.1:").replace(/^\[::\]/, "[::1]")}`,
    finished,
    async close(): Promise<void> {
      stop();
      service.close();
      await finished;
    },
  };
}
