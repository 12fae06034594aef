// What every part of the script shares: the catalog, the site's address and the page's events.

export const catalog = INITIAL_CATALOG;

/** Returns the browser's WebMCP object. It is looked up each time, since a polyfill may come late. */
export const modelContext = () => document.modelContext ?? navigator.modelContext;

const source = new URL(
  /** @type {HTMLScriptElement | null} */ (document.currentScript)?.src || "/_webmcp/",
  location.href,
);

/** The app's root path. The script's own address tells it, behind any proxy or mount. */
const root = source.pathname.split("/_webmcp/")[0];

export const isCrossOrigin = !!catalog.crossOrigin && source.origin != location.origin;

export const site = isCrossOrigin ? source : location;

/** With the origin, so that neither `<base>` nor a path that starts with `//` can send a request elsewhere. */
export const base = site.origin + root;

/** What `pages` and `navigate` are relative to. */
export const pageRoot = isCrossOrigin ? "" : root;

/**
 * Sends a request to the site. A request with the site's `headers` follows no redirect, which could take them
 * to another origin.
 * @type {(url: string, options?: RequestInit) => Promise<Response>}
 */
export const fetchFromSite = (url, options) =>
  fetch(url, {
    redirect: catalog.headers && options?.headers ? "error" : "follow",
    credentials: isCrossOrigin ? "include" : "same-origin",
    ...options,
  });

/**
 * Tells the page. Returns false if a listener called `preventDefault()`.
 * @param {string} name
 * @param {object} detail
 */
export const announce = (name, detail) =>
  document.dispatchEvent(new CustomEvent("webmcp:" + name, { detail, bubbles: true, cancelable: true }));

/**
 * Returns the headers, such as a bearer token, that the page's listeners add to a request.
 * @param {string | null} tool null when the script is asking for the catalog
 */
export async function pageHeaders(tool) {
  const headers = new Headers();
  /** @type {unknown[]} */
  const work = [];
  announce("request", { tool, headers, waitUntil: (/** @type {unknown} */ promise) => work.push(promise) });
  await Promise.all(work);
  return headers;
}

/**
 * Rejects as soon as the signal aborts, even if the work ignores it.
 * @template T
 * @param {T} work
 * @param {AbortSignal} signal
 * @returns {Promise<Awaited<T>>}
 */
export const untilAborted = (work, signal) =>
  new Promise((resolve, reject) => {
    if (signal.aborted) reject();
    signal.addEventListener("abort", reject);
    Promise.resolve(work).then(resolve, reject);
  });

/** For this long after a write, an identical one is a duplicate. */
export const GUARD_MILLISECONDS = 10 * 60_000;

const BRIEF_WAIT_MILLISECONDS = 3000;

/**
 * Waits for work that a call can do without, but not for long. It never rejects.
 * @param {unknown} work
 */
export const briefly = (work) =>
  untilAborted(work, AbortSignal.timeout(BRIEF_WAIT_MILLISECONDS)).catch(ignore);

/**
 * Waits for the messages that are on their way from the browser. What is on its way between the page and
 * Chromium arrives before the answer to a later question. The first question gives the page's listeners their
 * turn.
 */
export async function catchUpWithBrowser() {
  await modelContext()?.getTools?.();
  await modelContext()?.getTools?.();
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {string} text */
export function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const traffic = {
  callsInFlight: 0,
  navigating: false,
  /** Counts the navigations that have begun to leave this page. */
  departures: 0,
};

export const ignore = () => {};

/**
 * @param {unknown} value
 * @returns {value is Values}
 */
export const isObject = (value) => !!value && typeof value == "object" && !Array.isArray(value);

/** @type {(value: any) => string} */
export const asText = (value) => (typeof value == "object" ? JSON.stringify(value) : value + "");

export const PLACEHOLDER = /\{([\w.]+)(:path)?\}/g;
