import assert from "node:assert/strict";

/** A bare connection to a loopback server, for requests that `fetch` will not make. */
export async function connect(url) {
  const socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  return {
    async send(text) {
      const bytes = new TextEncoder().encode(text);
      for (let at = 0; at < bytes.length;) at += await socket.write(bytes.subarray(at));
    },
    /** Reads until the text so far matches. */
    async receive(pattern) {
      let text = "";
      for (const buffer = new Uint8Array(4096); !pattern.test(text);) {
        text += new TextDecoder().decode(
          buffer.subarray(0, await socket.read(buffer) ?? assert.fail(`closed after ${text}`)),
        );
      }
      return text;
    },
    [Symbol.dispose]: () => socket.close(),
  };
}

/** A request as it goes over the wire. */
export function httpPost([path, body]) {
  const text = JSON.stringify(body);
  return `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${text.length}\r\n\r\n${text}`;
}
