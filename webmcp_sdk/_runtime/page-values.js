// Reads the site's `values` in the page. Registration needs this much, for `when: {value}`.
// site-values.js, in the second script, fetches values and sends them.

import { loadCallScript } from "./loader.js";
import { catalog, decoded, pageHeaders } from "./site.js";

/** @type {Record<string, boolean>} Whether the site gave each value that is fetched, when it was last asked. */
export const wasGiven = {};

/** @param {Tool} tool */
export function isOffered({ when }) {
  if (!when) return true;
  const source = /** @type {Values} */ (catalog.values)[when.value];
  return when.wanted === (source.kind == "fetch" ? wasGiven[when.value] : readValue(source) != null);
}

/** Returns the headers of a request that belongs to no call. */
export const visitorHeaders = async () =>
  catalog.values || catalog.headers || catalog.script
    ? /** @type {typeof import("./call.js")} */ (await loadCallScript()).headersOutsideCalls()
    : pageHeaders(null);

/**
 * Returns undefined if the page lacks the value.
 * @param {ValueSource} source
 * @param {string} [fetched] the text of a value that is fetched
 * @param {Document} [page]
 * @returns {any}
 */
export function readValue({ kind, key, path }, fetched, page = document) {
  try {
    const found = {
      local_storage: () => localStorage.getItem(key),
      session_storage: () => sessionStorage.getItem(key),
      cookie: () => decoded(`; ${document.cookie}`.split(`; ${key}=`)[1].split(";")[0]),
      meta: () => [...page.querySelectorAll("meta")].find(({ name }) => name == key)?.content,
      script: () => inlineJson(key, page),
      fetch: () => fetched,
      global: () => /** @type {any} */ (window)[key],
    }[kind]();
    const data = !path || kind == "global" || kind == "script" ? found : JSON.parse(found);
    const value = (path ?? []).reduce((outer, name) => outer[name], data);
    if (value != null && value !== "" && value !== false) return value;
  } catch {}
}

/**
 * Returns the first JSON value that follows the marker in an inline script. A text may be in single quotes
 * too.
 * @param {string} marker
 * @param {Document} page
 */
function inlineJson(marker, page) {
  for (const { text } of page.scripts) {
    for (let at = 0; (at = text.indexOf(marker, at)) >= 0;) {
      const rest = text.slice((at += marker.length));
      const quoted = /^\s*'([^'\\]*)'/.exec(rest);
      if (quoted) return quoted[1];
      let depth = 0;
      for (const { 0: token, index } of rest.matchAll(/"(?:\\.|[^"\\])*"|[\w.+-]+|\S/g)) {
        depth += +/^[[{]/.test(token) - +/^[\]}]/.test(token);
        if (depth > 0) continue;
        try {
          const value = JSON.parse(rest.slice(0, index + token.length));
          if (value != null) return value;
        } catch {}
        break;
      }
    }
  }
}
