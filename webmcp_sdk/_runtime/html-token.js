// A CSRF token that comes with a page. When this page's copy is missing or stale, a fresh page is fetched.

import { loadPage } from "./load-page.js";
import { base } from "./site.js";
import { pageToken } from "./visitor.js";

/**
 * @param {NonNullable<Catalog["csrf"]>} csrf
 * @param {boolean} needed
 * @param {Document} [fetched]
 */
export async function tokenFromHtml(csrf, needed, fetched) {
  /** @param {Document} page */
  const holders = (page) =>
    /** @type {any[]} */ ([...page.getElementsByName(csrf.meta ?? csrf.hidden ?? "")]);
  const property = csrf.meta ? "content" : "value";
  /** @type {(page: Document) => string | undefined} */
  const tokenOf = (page) => holders(page)[0]?.[property];

  if (fetched && tokenOf(fetched)) return tokenOf(fetched);
  const current = tokenOf(document);
  if (current ? !pageToken.mayBeStale : !needed) return current;
  for (const page of csrf.pages) {
    const fresh = tokenOf((await loadPage(page ? base + page : location.href)).response ?? new Document());
    if (fresh) {
      // The person's own forms get it too.
      for (const holder of holders(document)) holder[property] = fresh;
      pageToken.mayBeStale = false;
      return fresh;
    }
  }
  return current;
}
