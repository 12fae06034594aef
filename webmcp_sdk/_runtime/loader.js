// Loads the second script, which runs calls. Only a browser that has WebMCP ever asks for it.
//
// The first script is main.js with all that it imports. The second is call.js with the rest. A module that both
// import exists once, in the first, and the second gets it from SHARED_MODULES. The build checks that list.

import * as csrf from "./csrf.js";
import * as failure from "./failure.js";
import * as journey from "./journey.js";
import * as loadPage from "./load-page.js";
import * as pageLog from "./page-log.js";
import * as pageValues from "./page-values.js";
import * as registry from "./registry.js";
import * as site from "./site.js";
import * as visitor from "./visitor.js";
import * as withdrawnTools from "./withdrawn-tools.js";

/** @type {(path: string) => unknown} */
const sharedModule = (path) => {
  /** @type {Record<string, unknown>} */
  const SHARED_MODULES = {
    "./csrf.js": csrf,
    "./failure.js": failure,
    "./journey.js": journey,
    "./load-page.js": loadPage,
    "./page-log.js": pageLog,
    "./page-values.js": pageValues,
    "./registry.js": registry,
    "./site.js": site,
    "./visitor.js": visitor,
    "./withdrawn-tools.js": withdrawnTools,
  };
  return SHARED_MODULES[path];
};

/** @type {Promise<typeof import("./call.js")> | undefined} */
let loading;
let failedAttempts = 0;

/** Resolves with the exports of call.js, or with undefined if the script cannot be fetched now. */
export async function loadCallScript() {
  const attempt = (loading ??= fetchCallScript().then((define) => {
    const module = { exports: {} };
    define(sharedModule, module);
    return /** @type {typeof import("./call.js")} */ (module.exports);
  }));
  try {
    return await attempt;
  } catch {
    if (loading == attempt) {
      loading = undefined;
      failedAttempts++;
    }
  }
}

/**
 * It uses `import()`, since Trusted Types forbid adding a script element.
 * @returns {Promise<ModuleDefinition>}
 */
async function fetchCallScript() {
  if (typeof CALL_SCRIPT != "string") return CALL_SCRIPT;
  // A browser remembers that an import failed, so each attempt needs an address of its own.
  const fragment = failedAttempts ? `#${failedAttempts}` : "";
  return (await import(site.base + CALL_SCRIPT + fragment)).default;
}

/**
 * Runs a call once the second script is there. Always resolves.
 * @param {Tool} tool
 * @param {unknown} input
 * @param {AbortSignal} [cancel]
 * @returns {Promise<Result>}
 */
export async function executeWhenLoaded(tool, input, cancel) {
  const patience = AbortSignal.timeout(Math.ceil(tool.timeout * 1000));
  // The attempt that began with the page may have failed, so a call makes one more.
  const loaded = loadCallScript().then((script) => script ?? loadCallScript());
  const script = await site.untilAborted(loaded, patience).catch(site.ignore);
  if (script) return script.execute(tool, input, cancel);
  journey.report(journey.beginCall(tool), { outcome: "not_dispatched", code: "network" });
  return failure.failure("network", "The page could not load its tools' code. Reload it, and call again.");
}
