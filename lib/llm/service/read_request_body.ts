import { bodyReader, type RequestBody } from "../../http/body_reader.ts";
import { concatBytes } from "../../util/concat_bytes.ts";
import type { HttpRequest } from "../../platform/http_types.ts";
import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import { quote } from "../../util/text.ts";
import { Body } from "./body.ts";

/** Reads a request's body within the process's memory limit, and decompresses it. The caller must release it. */
export async function readRequestBody(request: HttpRequest): Promise<Body> {
  const received = await bodyReader.receive(request);
  const encoding = request.headers.get("content-encoding")?.toLowerCase();
  return new Body(
    encoding && encoding !== "identity" && !received.rejection ? await decompressBody(received, encoding) : received,
    request.parsedBody,
  );
}

async function decompressBody({ bytes, release }: RequestBody, encoding: string): Promise<RequestBody> {
  const createRefusal = (status: number, problem: string): RequestBody => ({
    bytes: new Uint8Array(),
    rejection: [status, problem],
    release,
  });
  if (encoding !== "gzip" && encoding !== "deflate") {
    return createRefusal(415, `content-encoding ${quote(encoding)} is not supported: send gzip, deflate or none`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Feed 4 KiB at a time, so that a decompression bomb is stopped at the size limit.
    let offset = 0;
    const compressed = new ReadableStream({
      pull: (controller) =>
        offset < bytes.length ? controller.enqueue(bytes.slice(offset, offset += 4096)) : controller.close(),
    });
    for await (const chunk of compressed.pipeThrough(new DecompressionStream(encoding))) {
      if ((size += chunk.length) > LIMITS.bodyBytes) {
        return createRefusal(
          413,
          `the request body unpacks to more than the limit of ${formatMebibytes(LIMITS.bodyBytes)}`,
        );
      }
      chunks.push(chunk);
    }
  } catch {
    return createRefusal(400, `the request body is not valid ${encoding}`);
  }
  return { bytes: concatBytes(chunks), release };
}
