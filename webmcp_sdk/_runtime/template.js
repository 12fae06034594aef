// The templates of `navigate` and `confirm`.

import { PLACEHOLDER } from "./site.js";

/**
 * Returns one field of a value. In a list, a name picks that field of each item.
 * @type {(value: any, key: string) => any}
 */
const pick = (value, key) =>
  Array.isArray(value) && !/^(\d+|length)$/.test(key) ? value.map((item) => item?.[key]) : value?.[key];

/**
 * Fills in a template. Each placeholder takes the first value that a source has for it.
 * @param {string} template
 * @param {Values[]} sources
 * @param {(value: any, name: string) => string} render
 */
export const fill = (template, sources, render) =>
  template.replace(PLACEHOLDER, (_, /** @type {string} */ name) =>
    render(
      sources.map((source) => name.split(".").reduce(pick, source)).find((value) => value != null),
      name,
    ),
  );
