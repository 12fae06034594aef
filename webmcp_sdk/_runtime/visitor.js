// Notices that the visitor's state may have changed: by a call, in another tab, or while the page was away.

import { refreshTools } from "./registry.js";
import { base, catalog } from "./site.js";

/** @type {BroadcastChannel | undefined} */
let channel;

/** The CSRF token in this page's HTML. A sign-in often changes the token. */
export const pageToken = { mayBeStale: false };

export const distrustToken = () => (pageToken.mayBeStale = true);

const toolNames = () => catalog.tools.map((tool) => tool.name).join();

export const tellOtherTabs = () => channel?.postMessage(toolNames());

export function reconsider() {
  distrustToken();
  if (catalog.perVisitor) refreshTools();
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
