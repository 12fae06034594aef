// A lock that all of the origin's tabs share. The browser releases it if its tab closes or reloads.

import { untilAborted } from "./site.js";

/** @type {Map<string, Promise<unknown>>} This page's own queues, which also work without Web Locks. */
const queues = new Map();

/**
 * Resolves with the function that releases the lock, or rejects once the signal aborts.
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<() => void>}
 */
export async function takeLock(name, signal) {
  let release = () => {};
  const released = new Promise((resolve) => (release = () => resolve(null)));
  const previous = queues.get(name);
  /** @type {Promise<unknown>} */
  const queue = Promise.all([previous, released]).then(
    () => queues.get(name) == queue && queues.delete(name),
  );
  queues.set(name, queue);
  try {
    if (previous) await untilAborted(previous, signal);
    await new Promise((resolve, reject) => {
      const hold = () => {
        resolve(null);
        return released;
      };
      navigator.locks.request(name, { signal }, hold).catch(reject);
    }).catch(() => signal.throwIfAborted()); // Web Locks are missing or blocked
  } catch (problem) {
    release();
    throw problem;
  }
  return release;
}
