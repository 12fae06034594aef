// The registration script's entry. Where the browser has no WebMCP, it only waits for a polyfill.

import { beginCall, report } from "./journey.js";
import { loadCallScript, shareModules } from "./loader.js";
import { pageLog, watchPage } from "./page-log.js";
import { refreshTools, registered, syncTools } from "./registry.js";
import { sharedModule } from "./shared-modules.js";
import { base, catalog, modelContext, traffic } from "./site.js";
import { followVisitor, reconsider } from "./visitor.js";

const LOADED = Symbol.for("webmcp" + base);

function start() {
  // Nothing announces a polyfill. The older the page, the more rarely this looks.
  if (!modelContext()?.registerTool) return setTimeout(start, 50 + performance.now() / 8);
  observePage();
  syncTools();
  loadCallScript();
  addEventListener("webmcp:refresh", refreshTools, true);
  // A result that is returned while the page is leaving may never reach the agent.
  addEventListener("beforeunload", () => traffic.departures++);
  followVisitor();
  followHistory();
  if (catalog.partial) refreshTools();
}

function followHistory() {
  let path = location.pathname;
  window.navigation?.addEventListener("currententrychange", () => {
    if (path == location.pathname) return;
    path = location.pathname;
    syncTools();
    reconsider();
  });
  addEventListener("pageshow", (event) => event.persisted && (traffic.navigating = false));
}

/**
 * Starts to report calls of the page's own tools and forms. The server cannot see calls of the site's own
 * tools, nor tell an agent's form from a person's.
 */
function observePage() {
  pageLog.sdkTools.push(registered);
  watchPage();
  if (pageLog.onEntry) return; // another site on this page reports them
  pageLog.onEntry = () => loadCallScript().then((script) => script?.readPageLog());
  pageLog.onEntry();
  // Entries are left only if the second script has not come.
  addEventListener("pagehide", () => {
    const entries = pageLog.entries.splice(0);
    for (const { type, name } of entries) {
      const source = entries.some((entry) => entry.type == "submit" && entry.name == name) ? "form" : "page";
      if (type == "activate") {
        report(beginCall({ name }), { source, outcome: "unconfirmed", rule: "result_unseen" });
      }
    }
  });
}

if (!(LOADED in document)) {
  /** @type {any} */ (document)[LOADED] = true;
  shareModules(sharedModule);
  start();
}
