// Encodes fields as a browser's form does, also on sites that do not use UTF-8.

import { invalid } from "./failure.js";

export const URLENCODED = "application/x-www-form-urlencoded";
export const MULTIPART = "multipart/form-data";

/** The first bytes of two-byte characters that a browser writes, by charset. */
const LEAD_BYTES = /** @type {Record<string, (byte: number) => boolean>} */ ({
  shift_jis: (byte) => byte < 0xed || byte > 0xf9,
  big5: (byte) => byte >= 0xa1,
  "euc-jp": () => true,
  "euc-kr": () => true,
  gbk: () => true,
  gb18030: () => true,
});

/** These have characters that take more than two bytes, which the tables below leave out. */
const PARTLY_KNOWN = ["gb18030", "iso-2022-jp"];

/** @type {Map<string, Map<string, number[]>>} */
const tables = new Map();

/**
 * Returns the charset in which a form is sent, given a label for it. Undefined if the label names none.
 * @param {string} label
 */
export function charsetNamed(label) {
  try {
    const { encoding } = new TextDecoder(label);
    return encoding.startsWith("utf-16") ? "utf-8" : encoding;
  } catch {
    return undefined;
  }
}

/**
 * Returns a charset's name as a browser writes it in the field `_charset_`.
 * @param {string} charset
 */
export const officialName = (charset) =>
  ({ shift_jis: "Shift_JIS", big5: "Big5" })[charset] ??
  (/^(utf|iso|euc|koi8|ibm|gbk)/.test(charset) ? charset.toUpperCase() : charset);

/**
 * Returns the bytes of each character. Browsers have encoders only for UTF-8, so this inverts the decoder.
 * @param {string} charset
 */
function tableOf(charset) {
  let table = tables.get(charset);
  if (table) return table;
  table = new Map();
  const decoder = new TextDecoder(charset);
  for (let first = 0x80; first <= 0xff; first++) {
    const single = decoder.decode(Uint8Array.of(first));
    if (single != "\ufffd") table.set(single, [first]);
    if (single != "\ufffd" || !LEAD_BYTES[charset]?.(first)) continue;
    for (let second = 0x40; second < 0xff; second++) {
      const character = decoder.decode(Uint8Array.of(first, second));
      if (!character.includes("\ufffd") && !table.has(character)) table.set(character, [first, second]);
    }
  }
  tables.set(charset, table);
  return table;
}

/**
 * Encodes text in a charset. A character that the charset lacks becomes a numeric reference, as in a browser.
 * @param {string} text
 * @param {string} charset
 * @returns {Uint8Array<ArrayBuffer>}
 */
function encode(text, charset) {
  const utf8 = new TextEncoder();
  if (charset == "utf-8") return utf8.encode(text);
  const bytes = [...text.toWellFormed()].flatMap((character) => {
    const code = /** @type {number} */ (character.codePointAt(0));
    const known = code < 0x80 ? [code] : tableOf(charset).get(character);
    if (!known && PARTLY_KNOWN.includes(charset)) {
      throw invalid(`The character U+${code.toString(16)} cannot be sent in the site's charset, ${charset}.`);
    }
    return known ?? [...utf8.encode(`&#${code};`)];
  });
  return Uint8Array.from(bytes);
}

/**
 * Percent-encodes one name or value of a query or of a form's body.
 * @param {string} text
 * @param {string} charset
 */
export const percentEncode = (text, charset) =>
  Array.from(encode(text, charset), (byte) => {
    const character = String.fromCharCode(byte);
    if (/[\w*.-]/.test(character)) return character;
    return character == " " ? "+" : "%" + byte.toString(16).toUpperCase().padStart(2, "0");
  }).join("");

/**
 * @param {string} text
 * @param {string} charset
 */
function percentDecode(text, charset) {
  const bytes = Array.from(text.replaceAll("+", " ").matchAll(/%([\da-f]{2})|./gis), ([character, hex]) =>
    hex ? parseInt(hex, 16) : character.charCodeAt(0),
  );
  return new TextDecoder(charset).decode(Uint8Array.from(bytes));
}

/**
 * Returns the parts of a query, each also as it was written.
 * @param {string} query with or without its "?"
 * @param {string} charset
 */
export const parseQuery = (query, charset) =>
  query
    .replace(/^\?/, "")
    .split("&")
    .filter(Boolean)
    .map((written) => {
      const [name, value = ""] = written.split(/=(.*)/s);
      return { written, name: percentDecode(name, charset), value: percentDecode(value, charset) };
    });

/** @param {string | File} value */
const textOf = (value) => (typeof value == "string" ? value : value.name);

/**
 * @param {Pair[]} pairs
 * @param {string} charset
 */
export const urlEncode = (pairs, charset) =>
  pairs.map((pair) => pair.map((part) => percentEncode(textOf(part), charset)).join("=")).join("&");

/** @param {string} text */
export const withCrLf = (text) => text.replace(/\r\n?|\n/g, "\r\n");

/**
 * Returns a form's body, and its Content-Type unless `fetch` sets that.
 * @param {Pair[]} pairs
 * @param {string} enctype
 * @param {string} charset
 * @returns {[body: string | FormData | Blob, type?: string]}
 */
export function formBody(pairs, enctype, charset) {
  if (enctype == "text/plain") {
    const lines = pairs.map(([name, value]) => `${name}=${textOf(value)}\r\n`);
    return [new Blob([encode(lines.join(""), charset)]), enctype];
  }
  if (enctype != MULTIPART) return [urlEncode(pairs, charset), URLENCODED];
  if (charset != "utf-8") return multipartBody(pairs, charset);
  const body = new FormData();
  for (const [name, value] of pairs) body.append(name, value);
  return [body];
}

/**
 * Writes a multipart body by hand, because FormData is always sent as UTF-8.
 * @param {Pair[]} pairs
 * @param {string} charset
 * @returns {[Blob, string]}
 */
function multipartBody(pairs, charset) {
  const boundary = "----FormBoundary" + crypto.getRandomValues(new Uint32Array(4)).join("");
  /** @param {string} name */
  const quoted = (name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = pairs.flatMap(([name, value]) => {
    let head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value == "string") return [encode(`${head}\r\n\r\n${value}\r\n`, charset)];
    head += `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}`;
    return /** @type {BlobPart[]} */ ([encode(`${head}\r\n\r\n`, charset), value, "\r\n"]);
  });
  return [new Blob([...parts, `--${boundary}--\r\n`]), `${MULTIPART}; boundary=${boundary}`];
}
