// Sends the site's `values` in its `headers`, keeps them out of results, and notices when they change.
//
// `ToolClient` has the same rules, in _toolkit/testing/page_values.py.

import { hashText } from "./digests.js";
import { failure } from "./failure.js";
import { loadPage } from "./load-page.js";
import { ownScriptRun } from "./own-script.js";
import { readValue, wasGiven } from "./page-values.js";
import { fillText, namesIn } from "./placeholders.js";
import { syncTools } from "./registry.js";
import { asText, base, catalog, fetchFromSite, isObject, pageHeaders, untilAborted } from "./site.js";
import { reconsider } from "./visitor.js";

const MASK = "***[masked]***";
const MASK_NOTE = "Secrets are masked in this result. Never send a mask back.";
const NOT_FETCHED = "The page could not fetch a value that the call needs. Try again.";
const WATCH_MILLISECONDS = 250;

const sources = catalog.values ?? {};

/** Returns the values that need no request. */
const valuesInPage = () =>
  Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, readValue(source)]));

/**
 * Reads the values for one request. Of those that are fetched, it has the headers' and the named ones.
 * @param {string[]} names
 * @param {AbortSignal} [signal]
 * @returns {Promise<Values>}
 */
export async function readValues(names, signal) {
  await ownScriptRun();
  const values = valuesInPage();
  const wanted = [...new Set([...namesIn(catalog.headers), ...names])];
  const toFetch = wanted.filter((name) => sources[name]?.kind == "fetch");
  if (!toFetch[0]) return values;

  const headers = withHeaders(new Headers(), values);
  /** @type {Map<string, Promise<string | undefined>>} Two values may be parts of one response. */
  const responses = new Map();
  /** @type {Map<string, Promise<Document>>} */
  const pages = new Map();
  for (const name of toFetch) {
    const { key, inner } = sources[name];
    if (inner) {
      if (!pages.has(key)) pages.set(key, fetchPage(key, signal));
      values[name] = readValue(inner, undefined, await pages.get(key));
    } else {
      if (!responses.has(key)) responses.set(key, fetchText(key, headers, signal));
      values[name] = readValue(sources[name], await responses.get(key));
    }
    wasGiven[name] = values[name] != null;
  }
  return values;
}

/**
 * Fetches the text that holds a value. A refusal or a redirect means that this visitor has no such value. A
 * failure says nothing, so it throws.
 * @param {string} path
 * @param {Headers} headers
 * @param {AbortSignal} [signal]
 */
async function fetchText(path, headers, signal) {
  let response, text;
  try {
    response = await fetchFromSite(base + path, { headers, signal, cache: "no-store", redirect: "manual" });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw failure("network", NOT_FETCHED);
  }
  if (response.status >= 500 || response.status == 429) throw failure("unavailable", NOT_FETCHED);
  // A page, such as the sign-in page, is no value.
  return response.ok && !/^\s*</.test(text) ? text.trim() : undefined;
}

/**
 * Fetches a page that holds values, as a person would open it. A refusal gives an empty page, and so does a
 * redirect to another origin.
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<Document>}
 */
async function fetchPage(path, signal) {
  const loading = loadPage(base + path);
  const { status, response, responseURL } = await (signal ? untilAborted(loading, signal) : loading);
  if (!status) throw failure("network", NOT_FETCHED);
  if (status >= 500 || status == 429) throw failure("unavailable", NOT_FETCHED);
  const isOwn = new URL(responseURL).origin == new URL(base).origin;
  return (status < 300 && isOwn && response) || new Document();
}

/**
 * Adds each of the site's headers whose values the page has. One that a listener has set stays.
 * @param {Headers} headers
 * @param {Values} values
 */
function withHeaders(headers, values) {
  for (const [name, template] of Object.entries(catalog.headers ?? {})) {
    const text = fillText(template, (placeholder) => values[placeholder]);
    if (text == null || headers.has(name)) continue;
    if (/[^\t -~\xa0-\xff]/.test(text.trim()))
      throw failure("unavailable", `The page's value for the header ${name} is not one line of plain text.`);
    headers.set(name, text);
  }
  return headers;
}

/**
 * Returns all the headers that say who the visitor is.
 * @param {string | null} toolName
 * @param {Values} values
 */
export async function siteHeaders(toolName, values) {
  const headers = withHeaders(await pageHeaders(toolName), values);
  for (const [header, name] of Object.entries(catalog.digests ?? {})) {
    if (values[name] != null) headers.set(header, await hashText(asText(values[name])));
  }
  return headers;
}

/**
 * Returns the names of the site's headers that a request lacks. A sign-in is not expected to have its token.
 * @param {Tool} tool
 * @param {Headers} headers
 */
export const headersLeftOut = ({ when }, headers) =>
  Object.entries(catalog.headers ?? {})
    .filter(([name]) => !headers.has(name))
    .filter(([, template]) => !(when && !when.wanted && namesIn(template).includes(when.value)))
    .map(([name]) => name);

/**
 * Adds a likely cause to the site's 401 or 403.
 * @param {Call} call
 * @param {Result} result
 */
export const noteHeadersLeftOut = ({ headersLeftOut: names }, result) =>
  names?.[0] && result.isError && ["unauthenticated", "forbidden"].includes(result.code)
    ? withNote(result, `These headers were left out, since the page lacks their values: ${names.join(", ")}.`)
    : result;

/**
 * Returns the headers of a request for the catalog. It also fetches the values that decide which tools are
 * offered.
 */
export const headersOutsideCalls = async () =>
  siteHeaders(null, await readValues(catalog.tools.flatMap(({ when }) => when?.value ?? [])));

/**
 * Returns the texts in a value. A short word or number is left out: masking it would blot out real data.
 * @param {unknown} value
 * @returns {string[]}
 */
export function textsToMask(value, depth = 0) {
  if (value == null || typeof value == "function" || depth > 4) return [];
  if (typeof value == "object") return Object.values(value).flatMap((item) => textsToMask(item, depth + 1));
  const text = String(value);
  return text.length >= 8 || (text.length >= 4 && /\d/.test(text) && /[a-z]/i.test(text)) ? [text] : [];
}

/**
 * Masks the values that the server could not: those that this call did not send, and a client tool's.
 * @param {Call} call
 * @param {Result} result
 * @returns {Result} the same object, if it has none
 */
export function maskValues(call, result) {
  if (!catalog.values) return result;
  const texts = [...(call.secrets ?? []), ...textsToMask(valuesInPage())];
  const spellings = texts.flatMap((text) => [text, encodeURIComponent(text.toWellFormed())]);
  spellings.sort((one, other) => other.length - one.length);
  let isMasked = false;
  /** @type {(value: any) => any} */
  const masked = (value) => {
    if (Array.isArray(value)) return value.map(masked);
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(masked));
    if (typeof value != "string" && !spellings.includes(value + "")) return value;
    const text = spellings.reduce((rest, secret) => rest.replaceAll(secret, MASK), value + "");
    isMasked ||= text !== value;
    return text;
  };
  const clean = masked(result);
  if (!isMasked) return result;
  return /Secrets are masked/.test(clean.note) ? clean : withNote(clean, MASK_NOTE);
}

/**
 * Returns the result with a sentence for the agent. A `note` that it has already stays as it is.
 * @param {Result} result
 * @param {string} sentence
 */
export const withNote = (result, sentence) =>
  "note" in result
    ? { ...result, webmcp_note: [result.webmcp_note, sentence].filter(Boolean).join(" ") }
    : { ...result, note: sentence };

/**
 * Watches the page's values for changes. Nothing announces that the page's own code has stored a token, so
 * this looks for it.
 */
export function watchValues() {
  if (!catalog.perVisitor || !catalog.values) return;
  const state = () => {
    const inHeaders = namesIn(catalog.headers);
    const changing = Object.entries(sources).filter(([, { kind }]) => kind != "fetch" && kind != "script");
    return changing
      .map(([name, source]) => (inHeaders.includes(name) ? readValue(source) : readValue(source) != null))
      .join();
  };
  let known = state();
  syncTools();
  setInterval(() => {
    if (known == (known = state())) return;
    syncTools();
    reconsider();
  }, WATCH_MILLISECONDS);
}
