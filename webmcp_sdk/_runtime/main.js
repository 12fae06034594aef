// The registration script's entry. Where the browser has no WebMCP, it only waits for a polyfill.

import { beginCall, report } from "./journey.js";
import { loadCallScript } from "./loader.js";
import { refreshTools, syncTools } from "./registry.js";
import { base, catalog, modelContext, traffic } from "./site.js";
import { followVisitor, reconsider } from "./visitor.js";

const LOADED = Symbol.for("webmcp" + base);

function start() {
  // Nothing announces a polyfill. The older the page, the more rarely this looks.
  if (!modelContext()?.registerTool) return setTimeout(start, 50 + performance.now() / 8);
  syncTools();
  loadCallScript();
  addEventListener("webmcp:refresh", refreshTools, true);
  // A result that is returned while the page is leaving may never reach the agent.
  addEventListener("beforeunload", () => traffic._departures++);
  watchDeclarativeForms();
  followVisitor();
  followHistory();
  if (catalog.partial) refreshTools();
}

function followHistory() {
  let path = location.pathname;
  window.navigation?.addEventListener("currententrychange", () => {
    if (path == (path = location.pathname)) return;
    syncTools();
    reconsider();
  });
  addEventListener("pageshow", (event) => event.persisted && (traffic._navigating = false));
}

/** The server cannot tell an agent's submission of a `<form toolname>` from a person's. */
function watchDeclarativeForms() {
  addEventListener(
    "submit",
    (event) => {
      const name = event.agentInvoked && /** @type {Element} */ (event.target).getAttribute("toolname");
      if (name) report(beginCall({ name }), { form: true, outcome: "ok" });
    },
    true,
  );
}

if (!(LOADED in document)) {
  /** @type {any} */ (document)[LOADED] = true;
  start();
}
