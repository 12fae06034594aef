// Brings the page up to date after a call that may have changed who the visitor is.

import { csrfToken } from "./csrf.js";
import { refreshTools } from "./registry.js";
import { catalog } from "./site.js";
import { distrustToken, tellOtherTabs } from "./visitor.js";

/**
 * Resolves once the tools and the token are those of the visitor as the call has left them.
 * @param {Call} call
 */
export function followCall({ tool, flags }) {
  distrustToken();
  const refreshed = (catalog.perVisitor || flags.has("stale")) && refreshTools();
  // A sign-in may have changed the token, and the person is about to use the forms on this page.
  const renewed = !tool.navigate && flags.has("cookies") && csrfToken(false);
  return Promise.all([Promise.resolve(refreshed).then(tellOtherTabs), renewed]);
}
