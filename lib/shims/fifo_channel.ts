// The channel out of an agent's own sandbox. That has no network, forbids sockets and makes our logs read-only, but a FIFO
// accepts writes even on a read-only mount.
import { join } from "node:path";
import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import { readTextStream, startProgram } from "../platform/start_program.ts";
import { shellQuote } from "../util/shell_quote.ts";
import type { ShimPaths } from "./scripts.ts";

/** Escaping may triple a chunk, and a write to a FIFO is atomic up to 4096 bytes. */
const CHUNK_BYTES = 1024;
const RESPONSE_TIMEOUT_SECONDS = 60;

/**
 * Creates the FIFOs and prints an empty line. It then appends `$1` to the file `$4` and prints `$2`. It holds both open for
 * writing until its stdin ends, so that neither reader sees EOF between two writers.
 */
const RELAY_SCRIPT = `mkfifo "$1" "$2" "$3" && exec 3<>"$1" 4<>"$2" 5<"$1" 6<"$2" && echo || exit
cat <&5 >>"$4" 3>&- 4>&- &
cat <&6 3>&- 4>&- &
read -r _; exec 3>&- 4>&-; wait`;

/**
 * What a shim sources to send its arguments as one request and set `_response`. Parallel shims share the FIFO, so each
 * line has the request's id and a chunk of its body, and the id alone ends it. The response is a file, which the shim polls.
 */
function createClientScript({ fifos, responses }: ShimPaths): string {
  return `local id=$$-$RANDOM-$RANDOM-$RANDOM offset chunk
  {
    for word; do
      for ((offset = 0, size = \${#word}; offset < size; offset += ${CHUNK_BYTES})); do
        chunk=\${word:offset:${CHUNK_BYTES}}; chunk=\${chunk//'%'/%25}
        printf '%s %s\\n' $id "\${chunk//$'\\n'/%0A}"
      done
      printf '%s %%00\\n' $id
    done
    echo $id
  } >${shellQuote(fifos.requests)}
  local deadline=$((SECONDS + ${RESPONSE_TIMEOUT_SECONDS}))
  until read -r _response <${shellQuote(responses)}/$id || ((SECONDS > deadline)); do
    read -r -t 0.001 _ <>${shellQuote(fifos.idle)}
  done 2>/dev/null`;
}

/**
 * Relays log records and registrations to their files, and requests to `respond`. Returns a function that closes the
 * channel, once all that was written has been relayed.
 */
export async function openFifoChannel(
  paths: ShimPaths,
  respond: (body: string) => string,
): Promise<() => Promise<void>> {
  const { log, requests, idle } = paths.fifos;
  runtime.makeDirectory(paths.responses);
  runtime.writeText(paths.fifoClient, createClientScript(paths));
  const command = ["/bin/sh", "-c", RELAY_SCRIPT, "sh", log, requests, idle, paths.log];
  const relay = await startProgram(command, "/", { PATH: `/usr/bin:/bin:${runtime.env("PATH")}` });
  const stderr = readTextStream(relay.stderr);
  const lines = readLines(relay.stdout);
  if ((await lines.next()).done) {
    relay.endStdin();
    throw new MachineError("create the mocks' FIFOs", (await stderr).trim());
  }
  const serving = serveRequests(lines, paths, respond).catch((error) =>
    new MachineError("answer a mock's shim", error)
  );
  return async () => {
    relay.endStdin();
    const [error] = await Promise.all([serving, stderr, relay.status]);
    if (error) throw error;
  };
}

async function serveRequests(
  lines: AsyncIterable<string>,
  { registry, responses }: ShimPaths,
  respond: (body: string) => string,
): Promise<void> {
  const bodiesById = new Map<string, string>();
  for await (const line of lines) {
    const [, id, chunk] = /^([\d-]+)(?: (.*))?$/s.exec(line) ?? [];
    const body = bodiesById.get(id) ?? "";
    if (id === undefined) {
      runtime.withAppendedFile(registry, false, (file) => file.writeSync(toBytes(`${line}\n`)));
    } else if (chunk !== undefined) {
      bodiesById.set(id, body + chunk.replace(/%(00|0A|25)/g, decodeURIComponent));
    } else {
      bodiesById.delete(id);
      runtime.writeText(join(responses, id), respond(new TextDecoder().decode(toBytes(body))));
    }
  }
}

/** Yields lines with one character for each byte, since a chunk may end inside a UTF-8 sequence. */
async function* readLines(stream: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let rest = "";
  for await (const bytes of stream) {
    const lines = (rest + Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")).split("\n");
    rest = lines.pop()!;
    yield* lines;
  }
}

function toBytes(text: string): Uint8Array {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}
