// A short hash for browser storage and cursors. Unlike `crypto.subtle`, it needs no await and no secure page.

const OFFSET_BASIS = 0x811c9dc5;
const PRIME = 16777619;

/**
 * Returns the 32-bit FNV-1a hash of some bytes, or of a text's UTF-16 code units.
 * @param {Uint8Array | string} input
 */
export function fnv1a(input, seed = OFFSET_BASIS) {
  let hash = seed;
  for (let at = 0; at < input.length; at++) {
    const unit = typeof input == "string" ? input.charCodeAt(at) : input[at];
    hash = Math.imul(hash ^ unit, PRIME);
  }
  return hash;
}
