import { quote } from "../../util/text.ts";
import type { EmbeddingCodec, EmbeddingInput } from "../providers/api.ts";
import { unpackVector } from "../providers/embeddings.ts";
import { hashText, mixHash } from "../conversation/fingerprint.ts";
import { matchesMasked } from "../conversation/volatile_text.ts";
import { PlaybookMiss } from "../conversation/reply.ts";
import type { Playbook, ScriptedEmbedding } from "../playbook/playbook.ts";

/** The number of components that each word sets. More make accidental similarity less likely. */
const DIMENSIONS_PER_WORD = 16;
/** A word, or one character of a writing system without spaces. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+?(?=[^\p{L}\p{M}\p{N}]|\p{sc=Han}|$)/gu;
const STOP_WORDS = new Set(
  "a an and are as at be by can do doe for from how i in is it my of on or that the thi to wa we what with you your"
    .split(" "),
);

/**
 * Returns a vector for each input: from `scripted`, or else derived from its words. Throws a `PlaybookMiss` if `strict`
 * is set and a non-empty `scripted` lacks an input.
 */
export function createEmbeddings(
  inputs: EmbeddingInput[],
  codec: EmbeddingCodec,
  scripted: Playbook["embeddings"],
  strict: boolean,
): ArrayLike<number>[] {
  const getVector = ({ vector }: ScriptedEmbedding): number[] =>
    typeof vector === "string" ? unpackVector(vector) : vector;
  return inputs.map(({ input, model, dimensions }) => {
    if (!scripted?.length) return createWordVector(input, dimensions ?? codec.getDefaultDimensions(model));
    const text = String(input);
    const findVector = (entries: readonly ScriptedEmbedding[]): number[] | undefined =>
      entries.filter((entry) => (entry.model ?? model) === model).map(getVector).find(({ length }) =>
        length === (dimensions ?? length)
      );
    const found = findVector(getInputIndex(scripted).get(text) ?? []) ??
      findVector(scripted.filter((entry) => matchesMasked(entry.input, text)));
    if (found || !strict) return found ?? createWordVector(input, dimensions ?? getVector(scripted[0]).length);
    const size = dimensions ? ` with ${dimensions} dimensions` : "";
    throw new PlaybookMiss(
      `the playbook's embeddings have no vector of ${model}${size} for ${quote(text, 200)}`,
      "embedding_not_scripted",
    );
  });
}

const indexes = new WeakMap<object, Map<string, ScriptedEmbedding[]>>();

function getInputIndex(scripted: ScriptedEmbedding[]): Map<string, ScriptedEmbedding[]> {
  if (!indexes.has(scripted)) {
    const index = new Map<string, ScriptedEmbedding[]>();
    for (const entry of scripted) index.set(entry.input, [...index.get(entry.input) ?? [], entry]);
    indexes.set(scripted, index);
  }
  return indexes.get(scripted)!;
}

/** Creates a unit vector by feature hashing of the words. The whole text is a small extra feature, to break ties. */
function createWordVector(input: string | number[], dimensions: number): Float32Array {
  const words = typeof input === "string" ? input.toLowerCase().match(WORD) ?? [] : input.map(String);
  const counts = new Map<string, number>();
  for (const word of words) {
    const singular = word.length > 2 ? word.replace(/(?<!s)s$/, "") : word;
    counts.set(singular, (counts.get(singular) ?? 0) + 1);
  }
  const vector = new Float32Array(dimensions);
  const addFeature = (text: string, weight: number): void => {
    for (let i = 0, state = hashText(text); i < DIMENSIONS_PER_WORD; i++) {
      state = mixHash(mixHash(state, i), 1);
      vector[(state >>> 1) % dimensions] += (state & 1 ? weight : -weight) * (1 + i / 61);
    }
  };
  for (const [word, count] of counts) addFeature(word, Math.sqrt(count) * (STOP_WORDS.has(word) ? 0.3 : 1));
  addFeature(`\0${input}`, 0.1);
  const length = Math.sqrt(vector.reduce((sum, component) => sum + component * component, 0));
  return vector.map((component) => component / length);
}
