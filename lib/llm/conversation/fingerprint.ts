const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** Hashes `bytes`, whose `byteOffset` must be 0, to 16 hex digits. Fast and stable, but not cryptographic. */
export function fingerprint(bytes: Uint8Array): string {
  const words = new Int32Array(bytes.buffer, 0, bytes.length >>> 3 << 1);
  let a = bytes.length ^ 0x2f6b1d35;
  let b = 0x71c39a47;
  for (let i = 0; i < words.length; i += 2) {
    a = mixHash(a, words[i]);
    b = mixHash(b, words[i + 1]);
  }
  for (let i = words.length * 4; i < bytes.length; i++) a = mixHash(a, bytes[i]);
  a = mixHash(mixHash(a, b), 1);
  return formatHex(a) + formatHex(mixHash(mixHash(b, a), 2));
}

/** Mixes the 32-bit `word` into the hash `state`. */
export function mixHash(state: number, word: number): number {
  const product = Math.imul(state ^ word, 0x9e3779b1);
  return product ^ product >>> 15;
}

function formatHex(word: number): string {
  return HEX[word >>> 24] + HEX[word >>> 16 & 255] + HEX[word >>> 8 & 255] + HEX[word & 255];
}

/** Hashes `text` to 32 bits. */
export function hashText(text: string): number {
  let state = text.length;
  for (let i = 0; i < text.length; i++) state = mixHash(state, text.charCodeAt(i));
  return state;
}
