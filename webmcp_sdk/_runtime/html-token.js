// A CSRF token that comes with a page. When this page's copy is missing or stale, a fresh page is fetched.

import { token } from "./csrf.js";
import { base } from "./site.js";

/**
 * @param {NonNullable<Catalog["csrf"]>} csrf
 * @param {boolean} needed
 */
export async function tokenFromHtml(csrf, needed) {
  /** @param {Document} page */
  const holders = (page) =>
    /** @type {any[]} */ ([...page.getElementsByName(csrf.meta ?? csrf.hidden ?? "")]);
  const property = csrf.meta ? "content" : "value";
  /** @type {(page: Document) => string | undefined} */
  const tokenOf = (page) => holders(page)[0]?.[property];

  const current = tokenOf(document);
  if (current ? !token._mayBeStale : !needed) return current;
  for (const page of csrf.pages) {
    const fresh = tokenOf((await load(page ? base + page : location.href)) ?? new Document());
    if (fresh) {
      // The person's own forms get it too.
      for (const holder of holders(document)) holder[property] = fresh;
      token._mayBeStale = false;
      return fresh;
    }
  }
  return current;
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
