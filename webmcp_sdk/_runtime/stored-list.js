// A list of objects that all of a site's tabs share, in localStorage.

import { base, isObject } from "./site.js";

/**
 * Returns the list of that name. Where the page may not use storage, the page's memory stands in.
 * @template T
 * @param {string} name
 * @returns {{load: () => T[], save: (items: T[]) => void}}
 */
export function storedList(name) {
  const key = `webmcp-${name} ${base}`;
  /** @type {T[]} */
  let known = [];
  return {
    load() {
      try {
        known = JSON.parse(localStorage[key]).filter(isObject);
      } catch {}
      return known;
    },
    save(items) {
      known = items;
      try {
        localStorage[key] = JSON.stringify(items);
      } catch {}
    },
  };
}
