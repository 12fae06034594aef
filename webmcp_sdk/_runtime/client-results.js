// Cuts a client tool's result to size, and gives the rest of it part by part.

import { cursorName } from "./cut-results.js";
import { failure } from "./failure.js";
import { fnv1a } from "./fnv.js";
import { catalog } from "./site.js";

const NOTE_CHARS = 150;

/**
 * Returns the result, or the part of it that the call asks for.
 * @param {Call} call
 * @param {Result} result
 * @returns {Result}
 */
export function sized(call, result) {
  if (result.isError || (!call.cursor && size(result) <= catalog.maxResultChars)) return result;
  const tool = call.tool;
  const room = catalog.maxResultChars - NOTE_CHARS;
  const kept = cut(result, room);
  const cutKeys = Object.keys(result).filter((key) => size(kept[key] ?? null) != size(result[key]));
  // A text or a list goes on where it was cut. Anything else comes again from its start.
  const rest = JSON.stringify(
    Object.fromEntries(cutKeys.map((key) => [key, result[key]?.slice?.(kept[key]?.length) ?? result[key]])),
  );
  /** @param {number} offset */
  const cursorAt = (offset) => {
    const alreadyRead = JSON.stringify(cutKeys.map((key) => kept[key])) + rest.slice(0, offset);
    return `${offset}-${(fnv1a(alreadyRead) >>> 0).toString(16)}`;
  };
  /** @param {number} offset */
  const readOn = (offset) =>
    `Narrow the call, or add "${cursorName(tool)}": "${cursorAt(offset)}" to read on.`;

  if (!call.cursor) {
    const isRead = tool.annotations.readOnlyHint;
    if (isRead) call.cutPaths = cutKeys.map((key) => [key]);
    const missing = `Missing: ${size(result) - size(kept)} of ${size(result)} characters.`;
    return {
      ...kept,
      truncated: `${missing} ${isRead ? readOn(0) : "Narrow the call to see the rest."}`,
    };
  }
  const start = parseInt(call.cursor);
  if (call.cursor != cursorAt(start)) {
    const error = `The result has changed, so its parts would not fit. Call again without ${cursorName(tool)}.`;
    return failure("conflict", error, "failed");
  }
  if (!start && rest.length <= room) return JSON.parse(rest);
  const json = cut(rest.slice(start), room);
  const end = start + json.length;
  return { json, ...(end < rest.length && { truncated: `More of this JSON follows. ${readOn(end)}` }) };
}

/** @param {unknown} value */
const size = (value) => JSON.stringify(value).length;

/**
 * Keeps whole items. An object's small fields come first, so that a total survives beside a long list.
 * @param {any} value
 * @param {number} room
 * @returns {any}
 */
function cut(value, room) {
  if (typeof value == "string") {
    let text = value.slice(0, room);
    while (text && size(text) > room) text = text.slice(0, -Math.ceil((size(text) - room) / 6));
    return text;
  }
  if (Array.isArray(value)) return value.filter((item) => (room -= size(item) + 1) > 0);
  const entries = Object.entries(value).sort(([, one], [, other]) => size(one) - size(other));
  return Object.fromEntries(
    entries.flatMap(([key, item]) => {
      room -= size(key) + 2;
      const kept = size(item) < room || room < 30 ? item : cut(item, room - 1);
      return (room -= size(kept)) > 0 ? [[key, kept]] : [];
    }),
  );
}
