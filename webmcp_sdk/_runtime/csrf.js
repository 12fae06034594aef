// The CSRF token, read as the site's own pages read it.

import { base, catalog } from "./site.js";

let mayBeStale = false;

/** A sign-in often changes the token, and the copy in this page's HTML does not follow. */
export const distrustToken = () => (mayBeStale = true);

/** @param {boolean} needed whether a missing token is worth a request */
export async function csrfToken(needed) {
  const { csrf } = catalog;
  if (!csrf) return;
  /** @param {Document} page */
  const holders = (page) =>
    /** @type {any[]} */ ([...page.getElementsByName(csrf.meta ?? csrf.hidden ?? "")]);
  const property = csrf.meta ? "content" : "value";
  /** @type {(page: Document) => string | undefined} */
  const tokenOf = (page) => (csrf.cookie ? cookie(csrf.cookie) : holders(page)[0]?.[property]);

  const current = tokenOf(document);
  if (current ? csrf.cookie || !mayBeStale : !needed) return current;
  for (const url of [csrf.page ? base + csrf.page : location.href, base + "/"]) {
    const fresh = tokenOf((await load(url)) ?? new Document());
    if (fresh) {
      // The person's own forms get it too.
      for (const holder of holders(document)) holder[property] = fresh;
      mayBeStale = false;
      return fresh;
    }
  }
  return current;
}

/** @param {string} name */
function cookie(name) {
  const pair = document.cookie.split("; ").find((pair) => pair.startsWith(name + "="));
  return pair && decoded(pair.slice(name.length + 1).replace(/^"|"$/g, ""));
}

/** @param {string} text */
export function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * XMLHttpRequest, because Trusted Types forbid DOMParser.
 * @param {string} url
 * @returns {Promise<Document | null>}
 */
const load = (url) =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.setRequestHeader("Accept", "text/html");
    request.setRequestHeader("Cache-Control", "no-cache");
    request.responseType = "document";
    request.onloadend = () => resolve(request.response);
    request.send();
  });
