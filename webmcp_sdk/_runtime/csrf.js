// The CSRF token, read as the site's own pages read it.

import { tokenFromHtml } from "./html-token.js";
import { base, catalog, decoded, fetchFromSite } from "./site.js";

/**
 * @param {boolean} needed whether a missing token is worth a request
 * @param {Document} [fetched] a page that has just come from the site
 */
export async function csrfToken(needed, fetched) {
  const { csrf } = catalog;
  if (!csrf?.cookie) return csrf && tokenFromHtml(csrf, needed, fetched);
  // Some sites set the cookie only on pages that have a form.
  for (const page of csrf.pages) if (needed && !cookie(csrf.cookie)) await fetchFromSite(base + page);
  return cookie(csrf.cookie);
}

/** @param {string} name */
function cookie(name) {
  const pair = document.cookie.split("; ").find((pair) => pair.startsWith(name + "="));
  return pair && decoded(pair.slice(name.length + 1).replace(/^"|"$/g, ""));
}
