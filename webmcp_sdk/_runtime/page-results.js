// The outcome of a call to one of the site's own tools, from what it returned or threw.

import { HANDLER_CODES } from "./client-tools.js";

const LONGEST_PARSED = 10_000;

/** @type {PageOutcome} */
export const UNSEEN = { outcome: "unconfirmed", rule: "result_unseen" };

/**
 * Resolves with the outcome of a page tool's call. Never rejects. It does not settle if the tool's own
 * promise does not.
 * @param {PageEntry} entry
 * @returns {Promise<PageOutcome>}
 */
export async function outcomeOf({ result, thrown, signal }) {
  try {
    if (thrown) return ofError(thrown[0], signal);
    if (typeof result?.then != "function") return ofValue(result);
    // Any other `then`, such as a query builder's, may start its work again each time that it is called.
    const nativePromise = (async () => {})();
    if (result.then != nativePromise.then && result.then != Promise.prototype.then) return UNSEEN;
    return await result.then(ofValue, (/** @type {unknown} */ error) => ofError(error, signal));
  } catch {
    return UNSEEN;
  }
}

/**
 * @param {any} returned
 * @returns {PageOutcome}
 */
function ofValue(returned) {
  const value = typeof returned == "string" ? parsed(returned) : returned;
  if (value?.isError) {
    const code = typeof value.code == "string" && HANDLER_CODES.test(value.code) ? value.code : "rejected";
    return { outcome: "failed", code, rule: "error_result" };
  }
  const isRefusedResponse = value instanceof Response && !value.ok;
  if (value instanceof Error || isRefusedResponse || looksRefused(value)) {
    return { outcome: "unconfirmed", rule: "doubtful_result" };
  }
  return { outcome: "ok" };
}

/** @param {any} value */
const looksRefused = (value) =>
  value?.error || value?.errors?.length || value?.success === false || value?.ok === false;

/**
 * Parses a result that is JSON text. An agent gets a string as it is, so JSON in one says as much as an
 * object.
 * @param {string} text
 */
function parsed(text) {
  try {
    return text.length <= LONGEST_PARSED ? JSON.parse(text) : undefined;
  } catch {}
}

/**
 * @param {any} error
 * @param {AbortSignal} [signal]
 * @returns {PageOutcome}
 */
function ofError(error, signal) {
  const names = [error?.name, error?.constructor?.name];
  // Only what looks like a class: a thrown object's `name` may be a person's.
  const exception = names.find((name) => typeof name == "string" && /^\w{1,50}(Error|Exception)$/.test(name));
  return {
    outcome: "unknown",
    code: signal?.aborted ? "cancelled" : "server_error",
    exception: exception ?? "Error",
  };
}
