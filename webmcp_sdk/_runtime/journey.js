// The tab's journey, and its writes whose result the agent never saw. Both survive a reload.

import { base, ignore, isObject } from "./site.js";

const STORAGE_KEY = "webmcp";
/** The ledger keeps a call for an hour. */
const PENDING_MILLISECONDS = 50 * 60_000;
const MAX_PENDING = 100;

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => (byte + 256).toString(16).slice(1)).join(
    "",
  );

/** @type {TabState} Stands in where the page may not use storage. */
const state = { journey: randomId(), calls: 0, read: 0, pending: [] };

/**
 * Reads storage anew each time: other pages of the tab change it while this one is in the back/forward cache.
 * @template T
 * @param {(state: TabState) => T} change
 */
export function withState(change) {
  try {
    Object.assign(state, JSON.parse(sessionStorage[STORAGE_KEY]));
  } catch {}
  const value = change(state);
  try {
    sessionStorage[STORAGE_KEY] = JSON.stringify(state);
  } catch {
    try {
      delete sessionStorage[STORAGE_KEY]; // or its old content would overwrite what memory holds
    } catch {}
  }
  return value;
}

/** @returns {Call} */
export const beginCall = () =>
  withState((state) => ({
    _id: randomId(),
    _journey: state.journey,
    _index: ++state.calls,
    _page: location.pathname.slice(0, 256),
    _started: Date.now(),
    _flags: "",
    _invalid: [],
    _unknown: [],
  }));

/** Ids in use on this page. Two equal calls at once are two wishes, so they do not share one. */
const active = new Set();

/**
 * Gives the call the id of an equal one that is still pending, or makes it pending itself.
 * @param {Tool} tool
 * @param {Values} values
 * @param {Call} call
 * @returns whether the call is a repeat
 */
export function holdPending(tool, values, call) {
  const key = digest(tool, values);
  return withState((state) => {
    state.pending = state.pending.filter(([, , sent]) => Date.now() - sent < PENDING_MILLISECONDS);
    const earlier = state.pending.find(([other, id]) => other == key && !active.has(id));
    if (earlier) [, call._id, call._firstSent] = earlier;
    else state.pending = [...state.pending.slice(-MAX_PENDING), [key, call._id, Date.now()]];
    active.add(call._id);
    return !!earlier;
  });
}

/**
 * @param {Call} call
 * @param {boolean} settled the agent now knows what became of the write
 */
export function releasePending(call, settled) {
  if (active.delete(call._id) && settled) {
    withState((state) => (state.pending = state.pending.filter(([, id]) => id != call._id)));
  }
}

/**
 * Short, and blind to secrets, so that storage gives nothing away. The server tells apart calls that collide.
 * @param {Tool} tool
 * @param {Values} values
 */
function digest(tool, values) {
  const text = JSON.stringify([base, tool.name, values], (key, value) =>
    tool.sensitive?.includes(key)
      ? 0
      : isObject(value) && !value.rawJSON
        ? Object.fromEntries(
            Object.keys(value)
              .sort()
              .map((name) => [name, value[name]]),
          )
        : value,
  );
  let hash = 0;
  for (const character of text) hash = Math.imul(hash ^ character.charCodeAt(0), 16777619);
  return hash;
}

/**
 * Tells the server of a call that it has not recorded itself. Names only: never a value.
 * @param {string} tool
 * @param {Call} call
 * @param {object} facts
 */
export function report(tool, call, facts) {
  /** @param {string[]} names */
  const bounded = (names) => names.slice(0, 8).map((name) => name.slice(0, 64));
  const body = JSON.stringify({
    tool,
    call: call._id,
    journey: call._journey,
    index: call._index,
    page: call._page,
    milliseconds: Date.now() - call._started,
    invalid: bounded(call._invalid),
    unknown: bounded(call._unknown),
    ...facts,
  });
  fetch(base + "/_webmcp/report", { method: "POST", body, keepalive: true }).catch(ignore);
}
