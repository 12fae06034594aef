// The registration script's entry. Where the browser has no WebMCP, it does nothing.

import { beginCall, report } from "./journey.js";
import { joinOtherTabs, leaveOtherTabs, reconsider, refreshTools, syncTools } from "./registry.js";
import { base, modelContext, traffic } from "./site.js";

const LOADED = Symbol.for("webmcp" + base);

if (modelContext?.registerTool && !(LOADED in document)) {
  Object.assign(document, { [LOADED]: true });
  syncTools();
  joinOtherTabs();
  followVisitor();
  watchDeclarativeForms();
}

function followVisitor() {
  let path = location.pathname;
  window.navigation?.addEventListener("currententrychange", () => {
    if (path == (path = location.pathname)) return;
    syncTools();
    reconsider();
  });
  // A result that is returned while the page is leaving may never reach the agent.
  addEventListener("beforeunload", () => traffic._departures++);

  addEventListener("pagehide", leaveOtherTabs);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    traffic._navigating = false;
    joinOtherTabs();
    reconsider();
  });
  // Going back may take this script from the HTTP cache without asking the server.
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (visit?.type == "back_forward") reconsider();

  document.addEventListener("visibilitychange", () => document.hidden || reconsider());
  addEventListener("webmcp:refresh", refreshTools, true);
}

/** The server cannot tell an agent's submission of a `<form toolname>` from a person's. */
function watchDeclarativeForms() {
  addEventListener(
    "submit",
    (event) => {
      const name = event.agentInvoked && /** @type {Element} */ (event.target).getAttribute("toolname");
      if (name) report(name, beginCall(), { form: true, outcome: "ok" });
    },
    true,
  );
}
