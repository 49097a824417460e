import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import { estimateTokens } from "../conversation/conversation.ts";
import type { EmbeddingCodec, EmbeddingInput, Endpoint } from "./api.ts";
import { getProtoField, toRepeatedField } from "./gemini/proto_json.ts";
import { resolveModel } from "./openai/chat.ts";
import { forEachObject, parseObject, parseOptionalInteger, parseTextMessage, throwInvalidField } from "./wire.ts";

const MAX_INPUTS = 2048;
const MAX_DIMENSIONS = 4096;

/** OpenAI's embeddings. */
export const EMBEDDINGS: Endpoint = {
  method: "POST",
  pathPattern: /\/embeddings$/,
  displayPath: "/v1/embeddings",
  name: "embeddings",
  embeddings: {
    inputs(body, path) {
      const { input, encoding_format: format } = body;
      const model = resolveModel(body, path);
      const inputs = Array.isArray(input) && typeof input[0] !== "number" ? input : [input];
      const isInput = (item: unknown): item is string | number[] =>
        (typeof item === "string" || Array.isArray(item) && item.every(Number.isInteger)) && item.length > 0;
      const invalidIndex = inputs === input ? inputs.findIndex((each) => !isInput(each)) : -1;
      if (invalidIndex >= 0) {
        throwInvalidField(
          `input[${invalidIndex}]`,
          inputs[invalidIndex],
          "a string or a token array that is not empty",
        );
      }
      if (inputs.length === 0 || inputs.length > MAX_INPUTS || !inputs.every(isInput)) {
        throwInvalidField("input", input, `1 to ${MAX_INPUTS} strings or token arrays, none of them empty`);
      }
      const dimensions = parseOptionalInteger(body.dimensions, "dimensions", 1, MAX_DIMENSIONS);
      if (format != null && format !== "float" && format !== "base64") {
        throwInvalidField("encoding_format", format, "float or base64");
      }
      return inputs.map((input) => ({ model, input, dimensions }));
    },
    getDefaultDimensions: (model) => model.endsWith("-large") ? 3072 : 1536,
    write(vectors, inputs, { encoding_format }) {
      const data = vectors.map((vector, index) => ({
        object: "embedding",
        index,
        embedding: encoding_format === "base64" ? packVector(vector) : Array.from(vector),
      }));
      const tokens = inputs.reduce(
        (sum, { input }) => sum + (typeof input === "string" ? estimateTokens(input.length) : input.length),
        0,
      );
      return { object: "list", data, model: inputs[0].model, usage: { prompt_tokens: tokens, total_tokens: tokens } };
    },
    read: ({ data }) =>
      filterObjects(data).sort((a, b) => Number(a.index) - Number(b.index)).map(({ embedding }) => embedding),
  },
};

/** Creates the codec for Google's `embedContent`, or with `isBatch` for `batchEmbedContents`. */
export function createGeminiEmbeddingCodec(isBatch: boolean): EmbeddingCodec {
  return {
    inputs(body, path) {
      const model = /([^/]*)(?::|%3A)\w+$/.exec(path)![1];
      const inputs: EmbeddingInput[] = [];
      const addInput = (request: JsonObject): number =>
        inputs.push({
          model,
          input:
            parseTextMessage("user", toRepeatedField(parseObject(request.content, "content").parts), "content.parts")
              .text,
          dimensions: parseOptionalInteger(
            getProtoField(request, "outputDimensionality"),
            "outputDimensionality",
            1,
            MAX_DIMENSIONS,
          ),
        });
      if (isBatch) forEachObject(body.requests, "requests", addInput, true);
      else addInput(body);
      return inputs.length > MAX_INPUTS
        ? throwInvalidField("requests", body.requests, `at most ${MAX_INPUTS}`)
        : inputs;
    },
    getDefaultDimensions: (model) => model.startsWith("gemini-") ? 3072 : 768,
    write(vectors) {
      const embeddings = vectors.map((vector) => ({ values: Array.from(vector) }));
      return isBatch ? { embeddings } : { embedding: embeddings[0] };
    },
    read: ({ embedding, embeddings = [embedding] }) => filterObjects(embeddings).map(({ values }) => values),
  };
}

/** Encodes `vector` as the base64 of its 32-bit floats. */
export function packVector(vector: ArrayLike<number>): string {
  return new Uint8Array(Float32Array.from(vector).buffer).toBase64();
}

/** Decodes the output of `packVector`. Like vendors, it uses the fewest digits that round to each float. */
export function unpackVector(base64: string): number[] {
  const { buffer } = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return Array.from(new Float32Array(buffer), (float) => {
    const shortened = [6, 7, 8].map((digits) => Number(float.toPrecision(digits)));
    return shortened.find((each) => Math.fround(each) === float) ?? float;
  });
}
