// Reads the words of the WebMCP-Answer header. docs/protocol.md says what each means.

/**
 * Returns the outcome and the flags of a response. The set is empty if the SDK did not send it.
 * @param {Response} response
 */
export function flagsOf(response) {
  const words = response.headers.get("WebMCP-Answer")?.split(" ") ?? [];
  // The script needs no flag's value, such as that of `drift=selector`.
  return /** @type {Flags} */ (new Set(words.filter(Boolean).map((word) => word.split("=")[0])));
}

/**
 * Returns true if the set has at least one of the flags.
 * @param {Flags} flags
 * @param {Flag[]} wanted
 */
export const hasAny = (flags, ...wanted) => wanted.some((flag) => flags.has(flag));
