// The placeholders of `headers` and `body`. The server's counterpart is _core/declare/placeholders.py.

import { asText, isObject } from "./site.js";

/** `{name}` or `{name.field}`. With doubled braces, it is the literal text `{name}`. */
const TOKEN = /\{(\{[\w.]+\})\}|\{([\w.]+)\}/g;

/**
 * Returns the placeholders of a text, or of all the texts in JSON data.
 * @param {unknown} template
 * @returns {string[]}
 */
export const namesIn = (template) =>
  typeof template == "string"
    ? [...template.matchAll(TOKEN)].flatMap((match) => match[2] ?? [])
    : Object.values(template ?? {}).flatMap(namesIn);

/**
 * Expands each placeholder once. Returns undefined if one has no value.
 * @param {string} template
 * @param {(placeholder: string) => unknown} valueOf
 */
export function fillText(template, valueOf) {
  let isWhole = true;
  const text = template.replace(TOKEN, (_, literal, placeholder) => {
    const value = literal ?? valueOf(placeholder);
    isWhole &&= value !== undefined;
    return asText(value ?? "");
  });
  return isWhole ? text : undefined;
}

/**
 * Fills JSON data. A whole placeholder keeps its value's type, and a part that has no value is dropped.
 * An object starts from what its key "..." names.
 * @param {any} template
 * @param {(placeholder: string, mustBeObject?: boolean) => unknown} valueOf
 * @param {unknown} [start] what an outer object's "..." has at this place
 * @returns {any}
 */
export function fillData(template, valueOf, start) {
  if (typeof template == "string")
    return /^\{[\w.]+\}$/.test(template) ? valueOf(template.slice(1, -1)) : fillText(template, valueOf);
  if (!template || typeof template != "object") return template;
  if (Array.isArray(template))
    return template.map((part) => fillData(part, valueOf)).filter((part) => part !== undefined);
  const { "...": rest, ...changes } = template;
  if (rest) start = valueOf(rest.slice(1, -1), true);
  const parts = Object.entries(changes)
    .map(([key, part]) => [key, fillData(part, valueOf, atPath(start, [key]))])
    .filter(([, part]) => part !== undefined);
  if (start === null && !parts.length) return null;
  return { ...(isObject(start) ? Object(start) : {}), ...Object.fromEntries(parts) };
}

/**
 * Returns what JSON data has at a path of keys and indexes.
 * @type {(data: any, path: string[]) => any}
 */
export const atPath = (data, path) =>
  path.reduce(
    (outer, key) => (outer && typeof outer == "object" && Object.hasOwn(outer, key) ? outer[key] : undefined),
    data,
  );
