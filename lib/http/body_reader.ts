import { concatBytes } from "../util/concat_bytes.ts";
import type { HttpRequest } from "../platform/http_types.ts";
import { formatMebibytes, LIMITS } from "../util/limits.ts";
import { collectGarbage } from "../platform/collect_garbage.ts";
import { Semaphore } from "./semaphore.ts";

/** A body up to this size fits in its connection's buffers, and bypasses the semaphore. */
const SMALL_BODY_BYTES = 64 * 1024;

/** A body of at least this size counts towards a garbage collection before its reservation is released. */
const LARGE_BODY_BYTES = 4 * 1024 * 1024;

/** A request's body, or the HTTP error for not reading it. */
export interface RequestBody {
  bytes: Uint8Array<ArrayBuffer>;
  rejection?: [status: number, problem: string];
  /** Returns the body's reservation to the semaphore. */
  release?(): void;
}

/** Reads request bodies, limiting each to `LIMITS.bodyBytes` and their total to `LIMITS.bodiesBytes`. */
export class BodyReader {
  readonly #semaphore = new Semaphore(LIMITS.bodiesBytes);
  #uncollectedBytes = 0;

  constructor(readonly collectGarbage: () => Promise<void>) {}

  /** Reads a body, waiting for the semaphore if it is large. The caller must call `release`. */
  receive(request: HttpRequest): Promise<RequestBody> | RequestBody {
    const length = Number(request.headers.get("content-length") ?? NaN);
    return length <= SMALL_BODY_BYTES
      ? readFullBody(request)
      : length > LIMITS.bodyBytes
      ? createTooLargeBody()
      : this.#readLargeBody(request, length);
  }

  async #readLargeBody(request: HttpRequest, length: number): Promise<RequestBody> {
    let reservedBytes = 0;
    const timeout = Promise.withResolvers<RequestBody>();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const reserveBytes = async (byteCount: number): Promise<void> => {
      await this.#semaphore.acquire(reservedBytes = byteCount);
      // The timeout keeps a stalled client from holding its reservation indefinitely.
      const message = `the request body did not arrive within ${LIMITS.bodySeconds} s`;
      timer = setTimeout(() => timeout.resolve(createRejectedBody(408, message)), LIMITS.bodySeconds * 1000);
    };
    try {
      const reading = length
        ? reserveBytes(length).then(() => readFullBody(request))
        : readChunks(request, reserveBytes);
      const received = await Promise.race([reading, timeout.promise]);
      const usedBytes = Math.min(reservedBytes, received.bytes.length);
      this.#semaphore.release(reservedBytes - usedBytes);
      return { ...received, release: () => this.#releaseBytes(usedBytes) };
    } catch (error) {
      this.#releaseBytes(reservedBytes);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  #releaseBytes(byteCount: number): void {
    if (byteCount < LARGE_BODY_BYTES || (this.#uncollectedBytes += byteCount) < LIMITS.bodyBytes / 2) {
      return this.#semaphore.release(byteCount);
    }
    this.#uncollectedBytes = 0;
    // By the next task, the request handler has dropped its references to the parsed body.
    setTimeout(() => this.collectGarbage().catch(() => {}).then(() => this.#semaphore.release(byteCount)));
  }
}

async function readFullBody(request: HttpRequest): Promise<RequestBody> {
  return { bytes: new Uint8Array(await request.arrayBuffer()) };
}

/** Reads a body without Content-Length. Past `SMALL_BODY_BYTES`, reserves `LIMITS.bodyBytes` from the semaphore. */
async function readChunks(
  { body }: HttpRequest,
  reserveBytes: (byteCount: number) => Promise<void>,
): Promise<RequestBody> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if (size <= SMALL_BODY_BYTES && size + chunk.length > SMALL_BODY_BYTES) await reserveBytes(LIMITS.bodyBytes);
    if ((size += chunk.length) > LIMITS.bodyBytes) return createTooLargeBody();
    chunks.push(chunk);
  }
  return { bytes: concatBytes(chunks) };
}

function createTooLargeBody(): RequestBody {
  return createRejectedBody(413, `the request body is larger than the limit of ${formatMebibytes(LIMITS.bodyBytes)}`);
}

function createRejectedBody(status: number, message: string): RequestBody {
  return { bytes: new Uint8Array(), rejection: [status, message] };
}

/** The reader shared by all servers in this process. */
export const bodyReader: BodyReader = new BodyReader(collectGarbage);

/** Reads a body and releases its reservation immediately. Throws if it is too large or times out. */
export async function readBodyBytes(request: HttpRequest): Promise<RequestBody["bytes"]> {
  const { bytes, rejection, release } = await bodyReader.receive(request);
  release?.();
  if (rejection) throw new Error(rejection[1]);
  return bytes;
}
