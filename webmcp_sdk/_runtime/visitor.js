// Notices that the visitor's state may have changed: by a call, in another tab, or while the page was away.

import { csrfToken, distrustToken } from "./csrf.js";
import { refreshTools } from "./registry.js";
import { base, catalog } from "./site.js";

/** @type {BroadcastChannel | undefined} */
let channel;

const toolNames = () => catalog.tools.map((tool) => tool.name).join();

const tellOtherTabs = () => channel?.postMessage(toolNames());

export function reconsider() {
  distrustToken();
  if (catalog.perVisitor) refreshTools();
}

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

export function followVisitor() {
  joinOtherTabs();
  // A message would evict the page from the back/forward cache.
  addEventListener("pagehide", () => (channel = void channel?.close()));
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    joinOtherTabs();
    reconsider();
  });
  // Going back may take this script from the HTTP cache without asking the server.
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (visit?.type == "back_forward") reconsider();
  document.addEventListener("visibilitychange", () => document.hidden || reconsider());
}

function joinOtherTabs() {
  channel = new BroadcastChannel("webmcp" + base);
  channel.onmessage = ({ data }) => (data == toolNames() ? distrustToken() : reconsider());
  tellOtherTabs();
}
