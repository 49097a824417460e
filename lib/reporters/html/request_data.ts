import type { BodyField } from "../request_bodies.ts";
import type { CaseResult } from "../case_result.ts";

/** What the page's script needs to show each request. */
export interface RequestData {
  /** Fragments of JSON text. */
  pieces: string[];
  /** Each part of a body, as the pieces that make it up. */
  parts: number[][];
  /** For each run, the fields of each request. */
  runs: BodyField[][][];
}

/** Packs the requests of many runs. An agent sends nearly the same prompt in each, so a paragraph is kept only once. */
export function packRequests(results: readonly CaseResult[]): RequestData {
  const [pieces, parts] = [new Map<string, number>(), new Map<string, number>()];
  const intern = (known: Map<string, number>, text: string): number =>
    known.get(text) ?? known.set(text, known.size).size - 1;
  const runs = results.map(({ attachments }) => {
    const indices = attachments?.parts.map((part) => intern(parts, part)) ?? [];
    return attachments?.requests.map((fields) =>
      fields.map(([key, own]): BodyField => [key, Array.isArray(own) ? own.map((i) => indices[i]) : indices[own]])
    ) ?? [];
  });
  const split = Array.from(parts.keys(), (part) => part.split(/(?=\\n\\n)/).map((piece) => intern(pieces, piece)));
  return { pieces: [...pieces.keys()], parts: split, runs };
}
