// Adds to a PUT the fields of its lookup's record that the tool does not list, so that they are not erased.
//
// _core/declare/unlisted.py says where this applies. `ToolClient` has the same rules, in
// _toolkit/testing/body.py.

import { withValueAt } from "./lookup.js";
import { atPath } from "./placeholders.js";
import { isObject } from "./site.js";

/** What a site shows in the place of a stored secret. */
const STARS = /^[*\u2022]{3,}$/;

/** @param {string} name */
const stem = (name) =>
  name
    .toLowerCase()
    .replace(/[_-]/g, "")
    .replace(/s*(ids?)?$/, "");

/** @param {unknown} value */
const isPlain = (value) => !isObject(value) || JSON.isRawJSON?.(value);

/**
 * Returns a request's fields, with those of the record that they lack.
 * @param {Tool} tool
 * @param {Field[]} fields
 * @param {Lookup | undefined} lookup
 * @returns {Field[]}
 */
export function withUnlistedFields({ unlisted }, fields, lookup) {
  if (!unlisted || !lookup) return fields;
  let body = Object.fromEntries(fields.filter(([place]) => place == "json").map(([, ...member]) => member));
  for (const { place, sources, only, except } of unlisted) {
    const sent = atPath(body, place);
    if (isPlain(sent)) continue;
    // The record is the object that shares a field with the body. An envelope shares only objects.
    const shared = Object.keys(sent).filter((key) => isPlain(sent[key]));
    const record = sources
      .map((path) => atPath(lookup.record, path))
      .find((each) => !isPlain(each) && shared.some((key) => Object.hasOwn(each, key)));
    for (const [key, value] of Object.entries(record ?? {})) {
      const isWanted = only ? only.includes(key) : !except?.includes(stem(key));
      const isHidden = typeof value == "string" && STARS.test(value);
      if (isWanted && !isHidden && !Object.hasOwn(sent, key))
        body = withValueAt(body, [...place, key], value);
    }
  }
  const members = Object.entries(body).map((member) => /** @type {Field} */ (["json", ...member]));
  return [...fields.filter(([place]) => place != "json"), ...members];
}
