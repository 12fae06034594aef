// The tab's journey, which survives a reload, and the reports of its calls.

import { base, fetchFromSite, ignore } from "./site.js";

const STORAGE_KEY = "webmcp";

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => (byte + 256).toString(16).slice(1)).join(
    "",
  );

/** @type {TabState} Stands in where the page may not use storage. */
const state = { journey: randomId(), calls: 0, read: 0 };

/** Reads storage anew each time: other pages of the tab change it while this one is in the back/forward cache. */
export function readState() {
  try {
    Object.assign(state, JSON.parse(sessionStorage[STORAGE_KEY]));
  } catch {}
  return state;
}

/**
 * @template T
 * @param {(state: TabState) => T} change
 */
export function withState(change) {
  const value = change(readState());
  try {
    sessionStorage[STORAGE_KEY] = JSON.stringify(state);
  } catch {
    try {
      delete sessionStorage[STORAGE_KEY]; // or its old content would overwrite what memory holds
    } catch {}
  }
  return value;
}

/**
 * @param {Pick<Tool, "name">} tool
 * @param {number} steps 0 for what is no step of the agent's
 */
export const beginCall = (tool, steps = 1) =>
  withState(
    (state) =>
      /** @type {Call} */ (
        /** @type {object} */ ({
          tool,
          values: {},
          id: randomId(),
          journey: state.journey,
          index: (state.calls += steps),
          page: location.pathname.slice(0, 256),
          started: Date.now(),
          flags: new Set(),
          invalid: [],
          missing: [],
          unknown: [],
        })
      ),
  );

/**
 * Tells the server of a call that it has not recorded itself. Names only: never a value.
 * @param {Call} call
 * @param {object} facts
 */
export function report(call, facts) {
  /** @param {string[]} names */
  const bounded = (names) => names.slice(0, 8).map((name) => name.slice(0, 64));
  const body = JSON.stringify({
    tool: call.tool.name,
    call: call.id,
    journey: call.journey,
    index: call.index,
    page: call.page,
    milliseconds: Date.now() - call.started,
    invalid: bounded(call.invalid),
    missing: bounded(call.missing),
    unknown: bounded(call.unknown),
    intent: call.intent,
    ...facts,
  });
  fetchFromSite(base + "/_webmcp/report", { method: "POST", body, keepalive: true }).catch(ignore);
}
