// The CSRF token, read as the site's own pages read it.

import { tokenFromHtml } from "./html-token.js";
import { catalog, decoded } from "./site.js";

export const token = { _mayBeStale: false };

/** A sign-in often changes the token, and the copy in this page's HTML does not follow. */
export const distrustToken = () => (token._mayBeStale = true);

/** @param {boolean} needed whether a missing token is worth a request */
export function csrfToken(needed) {
  const { csrf } = catalog;
  return csrf && (csrf.cookie && !csrf.page ? cookie(csrf.cookie) : tokenFromHtml(csrf, needed));
}

/** @param {string} name */
export function cookie(name) {
  const pair = document.cookie.split("; ").find((pair) => pair.startsWith(name + "="));
  return pair && decoded(pair.slice(name.length + 1).replace(/^"|"$/g, ""));
}
