// The recent writes of all of the origin's tabs. They hold no argument and no result.
//
// They are in IndexedDB, because a tab that gets a lock may not yet see what the last holder put in
// localStorage. Where IndexedDB is blocked, the tab's own copy stands in.

import { withState } from "./journey.js";
import { syncTools } from "./registry.js";
import { GUARD_MILLISECONDS, base, catalog } from "./site.js";
import { stopListingOthers } from "./keep-listed.js";

/** The ledger keeps a call for an hour. */
const UNFINISHED_MILLISECONDS = 50 * 60_000;
const MAX_WRITES = 100;
const DATABASE = "webmcp";
const STORE = "writes";

/** @param {Write} write */
const isRecent = ({ finished, sent }) =>
  finished ? Date.now() - finished < GUARD_MILLISECONDS : Date.now() - sent < UNFINISHED_MILLISECONDS;

/**
 * Changes the list in one transaction, and resolves with the new list once it is stored. Never rejects.
 * @param {(writes: Write[]) => Write[]} change gets the list with its oldest write first
 * @returns {Promise<Write[]>}
 */
export async function changeWrites(change) {
  /** @type {(stored: Write[] | undefined) => Write[]} */
  const apply = (stored = []) => change(stored.filter(isRecent)).slice(-MAX_WRITES);
  const writes = await inDatabase(apply).catch(() => apply(withState((state) => state.writes?.[base])));
  withState((state) => (state.writes = { ...state.writes, [base]: writes }));
  if (catalog.perVisitor) {
    stopListingOthers(writes);
    syncTools();
  }
  return writes;
}

/**
 * @param {(stored: Write[] | undefined) => Write[]} change
 * @returns {Promise<Write[]>}
 */
async function inDatabase(change) {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  await new Promise((resolve, reject) => Object.assign(opening, { onsuccess: resolve, onerror: reject }));
  try {
    const transaction = opening.result.transaction(STORE, "readwrite");
    const store = transaction.objectStore(STORE);
    const reading = store.get(base);
    return await new Promise((resolve, reject) => {
      transaction.onabort = reject;
      reading.onsuccess = () => {
        const writes = change(reading.result);
        store.put(writes, base);
        transaction.oncomplete = () => resolve(writes);
      };
    });
  } finally {
    opening.result.close();
  }
}
