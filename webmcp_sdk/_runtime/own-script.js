// Runs the owner's `script`, which has the handlers of client tools.

import { base, catalog } from "./site.js";

/** @type {Promise<void> | undefined} */
let running;
let failedAttempts = 0;

/** Resolves once the script has run or failed. If it could not be fetched, the next call tries again. */
export const ownScriptRun = () => (running ??= run());

async function run() {
  let { script } = catalog;
  if (!script) return;
  try {
    // A browser remembers that an import failed, so each attempt needs an address of its own.
    if (typeof script == "string")
      script = (await import(base + script + (failedAttempts ? `#${failedAttempts}` : ""))).default;
  } catch (error) {
    running = undefined;
    if (!failedAttempts++) reportError(error);
    return;
  }
  try {
    window.webmcpHandlers ??= {};
    /** @type {() => void} */ (script).call(window);
  } catch (error) {
    reportError(error);
  }
}
