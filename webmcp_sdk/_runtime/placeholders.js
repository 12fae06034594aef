// The placeholders of `headers` and `body`. The server's counterpart is _core/declare/placeholders.py.

import { asText } from "./site.js";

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
 * @param {any} template
 * @param {(placeholder: string) => unknown} valueOf
 * @returns {any}
 */
export function fillData(template, valueOf) {
  if (typeof template == "string")
    return /^\{[\w.]+\}$/.test(template) ? valueOf(template.slice(1, -1)) : fillText(template, valueOf);
  if (!template || typeof template != "object") return template;
  const parts = Object.entries(template)
    .map(([key, part]) => [key, fillData(part, valueOf)])
    .filter(([, part]) => part !== undefined);
  return Array.isArray(template) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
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
