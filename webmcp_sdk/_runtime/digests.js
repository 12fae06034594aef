// Two digests of a call: a full one that the ledger compares, and a short one that browser storage may hold.
//
// The short one has 32 bits, and leaves out secrets, files and the values of free-form objects. The server
// compares those instead, at most 30 times in 10 minutes for a call with a secret.

import { defaultsOf } from "./arguments.js";
import { fnv1a } from "./fnv.js";
import { base, isObject } from "./site.js";

/** A large file is read in parts of this size, so that it never has to fit in memory. */
const PART_BYTES = 8_000_000;

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/**
 * Returns JSON that is the same for equal values, in whatever order their keys came.
 * @param {unknown} values
 * @param {(name: string) => boolean} [isLeftOut]
 */
export const canonicalJson = (values, isLeftOut) =>
  JSON.stringify(values, (_, value) =>
    isObject(value) && !value.rawJSON
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((name) => [name, isLeftOut?.(name) ? 0 : value[name]]),
        )
      : value,
  );

/**
 * Returns the arguments by which calls are compared. One that spells out its default counts as left out,
 * except in an edit, where leaving it out keeps the record's value.
 * @param {Call} call
 * @returns {Values}
 */
export function comparedValues({ tool, values }) {
  const isEdit = tool.formPage || tool.lookup || tool.method == "PUT" || tool.method == "PATCH";
  if (isEdit) return values;
  const defaults = defaultsOf(tool);
  return Object.fromEntries(
    Object.entries(values).filter(
      ([name, value]) => canonicalJson(value) != canonicalJson(defaults[name] ?? null),
    ),
  );
}

/**
 * Returns a key that equal calls share. It leaves out files, secrets, and the values of a free-form object,
 * which may be secrets too. The ledger tells apart calls that differ only in those.
 * @param {Call} call
 */
export function storageKey(call) {
  const tool = call.tool;
  const declared = declaredNames(tool.inputSchema);
  const isLeftOut = (/** @type {string} */ name) =>
    !declared.includes(name) || !!tool.sensitive?.includes(name);
  return fnv1a(utf8(canonicalJson([base, tool.name, comparedValues(call)], isLeftOut)), 0);
}

/** @type {(schema: any) => string[]} */
const declaredNames = (schema) =>
  schema && typeof schema == "object"
    ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(declaredNames)]
    : [];

/**
 * Covers every argument, and each file's name and content.
 * @param {Call} call
 * @param {string} id of the write that the call is, or is compared with
 */
export async function requestDigest(call, id) {
  let digest = await hash(utf8(id + canonicalJson(comparedValues(call))));
  for (const [field, file] of /** @type {[string, File][]} */ (call.files ?? [])) {
    digest = await hash(utf8(digest + JSON.stringify([field, file.name, file.size])));
    for (let start = 0; start < file.size; start += PART_BYTES) {
      call.signal.throwIfAborted();
      const part = new Blob([digest, file.slice(start, start + PART_BYTES)]);
      digest = await hash(new Uint8Array(await part.arrayBuffer()));
    }
  }
  return digest;
}

/** @param {string} text */
export const hashText = (text) => hash(utf8(text));

/**
 * Returns 64 hexadecimal digits.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
async function hash(bytes) {
  // A polyfill can offer tools on an insecure page, which has no SHA-256.
  const words = crypto.subtle
    ? new Uint32Array(await crypto.subtle.digest("SHA-256", bytes))
    : Uint32Array.from({ length: 8 }, (_, seed) => fnv1a(bytes, seed));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}
