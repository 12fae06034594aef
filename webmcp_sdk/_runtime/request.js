// Builds the HTTP request that the site's own page would make.

import { csrfToken } from "./csrf.js";
import { invalid } from "./failure.js";
import { PLACEHOLDER, base, catalog, pageHeaders } from "./site.js";

/** What proxies commonly accept. */
const MAX_URL_CHARS = 8000;

/** @param {any} value */
export const asText = (value) => (typeof value == "object" ? JSON.stringify(value) : value + "");

/**
 * Refuses what no request can carry, before the person is asked to confirm anything.
 * @param {Tool} tool
 * @param {Values} values
 * @param {Call} call
 * @returns {() => Promise<Outgoing>} adds the token and the page's headers, at the last moment
 */
export function prepareRequest(tool, values, call) {
  const path = /** @type {string} */ (tool.path).replace(PLACEHOLDER, (_, name, takesSlashes) => {
    const segments = asText(values[name]).toWellFormed().split("/");
    // The browser would resolve a dot segment, and so reach another route.
    if (
      segments.some((segment) => /^\.\.?$/.test(segment)) ||
      !segments[0] ||
      (segments[1] != null && !takesSlashes)
    ) {
      call._invalid.push(name);
      throw invalid(`${name}: cannot be empty, "." or ".."${takesSlashes ? "" : ', or contain "/"'}.`);
    }
    return segments.map(encodeURIComponent).join("/");
  });

  const query = new URLSearchParams();
  /** @type {URLSearchParams | undefined} */
  let form = Object.values(tool.places ?? {}).includes("form") ? new URLSearchParams() : undefined;
  /** @type {any} */
  let json = tool.needsJson ? {} : undefined;
  /** @type {(place: Place | undefined, name: string, value: unknown) => void} */
  const put = (place, name, value) => {
    if (place == "body") json = value;
    if (place == "json") json = { ...json, [name]: value };
    if (place == "query" || place == "form") {
      const pairs = place == "query" ? query : (form ??= new URLSearchParams());
      for (const item of [value].flat()) if (item !== null) pairs.append(name, asText(item));
    }
  };
  for (const [name, value] of Object.entries(values))
    put(tool.places?.[name], tool.renamed?.[name] ?? name, value);
  const url = () => base + path + (query.size ? "?" + query : "");
  if (url().length > MAX_URL_CHARS)
    throw invalid(`The arguments exceed ${MAX_URL_CHARS} characters in a URL.`);

  return async () => {
    const { header, field } = catalog.csrf ?? {};
    const token = await csrfToken(tool.method != "GET");
    const headers = await pageHeaders(tool.name);
    if (token && header) headers.set(header, token);
    if (token && field) put(tool.csrfPlace, field, token);
    const body = form ?? JSON.stringify(json);
    if (body && !form) headers.set("Content-Type", "application/json");
    return { _url: url(), _method: /** @type {string} */ (tool.method), _headers: headers, _body: body };
  };
}
