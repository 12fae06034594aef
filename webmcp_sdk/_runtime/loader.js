// Loads the second script, which runs calls. Only a browser that has WebMCP ever asks for it.

import { beginCall, report } from "./journey.js";
import { base, ignore, untilAborted } from "./site.js";

/** @type {(path: string) => unknown} */
let sharedModule;

/**
 * Sets how the second script gets the modules of the first. Some of those import this file.
 * @param {typeof sharedModule} lookUp
 */
export const shareModules = (lookUp) => (sharedModule = lookUp);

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
 * Fetches the second script with `import()`, since Trusted Types forbid adding a script element.
 * @returns {Promise<ModuleDefinition>}
 */
async function fetchCallScript() {
  if (typeof CALL_SCRIPT != "string") return CALL_SCRIPT;
  // A browser remembers that an import failed, so each attempt needs an address of its own.
  const fragment = failedAttempts ? `#${failedAttempts}` : "";
  return (await import(base + CALL_SCRIPT + fragment)).default;
}

/**
 * Runs a call once the second script is there. Always resolves.
 * @param {Tool} tool
 * @param {unknown} input
 * @param {AbortSignal} [cancel]
 * @returns {Promise<Result>}
 */
export async function executeWhenLoaded(tool, input, cancel) {
  const timeLimit = AbortSignal.timeout(Math.ceil(tool.timeout * 1000));
  // The attempt that began with the page may have failed, so a call makes one more.
  const loaded = loadCallScript().then((script) => script ?? loadCallScript());
  const script = await untilAborted(loaded, timeLimit).catch(ignore);
  if (script) return script.execute(tool, input, cancel);
  const ending = { code: "network", outcome: "not_dispatched" };
  report(beginCall(tool), ending);
  return {
    isError: true,
    error: "The page could not load its tools' code. Reload it, and call again.",
    ...ending,
  };
}
