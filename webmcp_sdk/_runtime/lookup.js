// Runs a tool's `lookup` just before its request, and refuses the call if the record has changed.
//
// `ToolClient` has the same rules, in _toolkit/testing/body.py.

import { canonicalJson } from "./digests.js";
import { failure } from "./failure.js";
import { readFor } from "./inner-read.js";
import { unmaskedResults } from "./masks.js";
import { atPath } from "./placeholders.js";
import { isObject } from "./site.js";

/** @type {(value: unknown) => string} A version may be a number in the result, and text in the argument. */
const comparable = (value) => (typeof value == "string" ? value : value === null ? "" : canonicalJson(value));

/**
 * Returns what the lookup read. Throws a failure if the call must not be sent.
 * @param {Call} call
 * @param {string} name the read tool's
 * @returns {Promise<Lookup>}
 */
export async function runLookup(call, name) {
  const [shown, read] = await readFor(call, name, "The call was not sent", call.signal);
  const result = unmaskedResults.get(read) ?? shown;
  if (read.cutPaths || (read.tool.client && shown.truncated))
    throw failure("unavailable", `The call was not sent: the result of ${name} is too long.`);

  for (const field of call.tool.unchanged ?? []) {
    const present = atPath(result, [field]);
    if (present === undefined)
      throw failure("unavailable", `The call was not sent: ${name} gave no ${field}.`);
    if (comparable(present) != comparable(call.values[field])) {
      // Without the new value, so that the agent has to read what has changed.
      const advice = `Read it again with ${name}, and apply your change to what is there now.`;
      throw failure(
        "conflict",
        `The record has changed: its ${field} is not the one that you gave. ${advice}`,
      );
    }
  }
  if (typeof read.response != "string") return { fields: result, record: result };
  const record = parseExactly(read.response);
  const isRecord = isObject(record) && !JSON.isRawJSON?.(record);
  return { fields: { ...result, ...(isRecord ? record : { result: record }) }, record };
}

/**
 * Parses JSON. A number that would be written in another way keeps its text.
 * @param {string} text
 */
function parseExactly(text) {
  /** @type {(key: string, value: any, context?: {source: string}) => unknown} */
  const exactly = (_, value, context) =>
    typeof value == "number" && context && context.source != value + ""
      ? JSON.rawJSON?.(context.source)
      : value;
  return JSON.parse(text, exactly);
}

/**
 * Returns the call's arguments. Where one was left out, the record keeps the value that it has.
 * @param {Call} call
 * @param {Lookup} lookup
 * @returns {Values}
 */
export function withKeptValues({ tool, values }, { fields }) {
  /** @param {string[][]} paths */
  const firstAt = (paths) => paths.map((path) => atPath(fields, path)).find((value) => value !== undefined);
  const isOtherRecord = tool.recordFields && firstAt(tool.recordFields) === undefined;
  for (const [path, sources] of tool.keeps ?? []) {
    if (atPath(values, path) !== undefined) continue;
    const isUnread = isOtherRecord || !sources[0];
    if (isUnread && tool.places?.[path[0]] != "query") {
      const problem = `${tool.lookup} gave no ${path.join(".")}, so leaving it out could erase it. Give it.`;
      throw failure("unavailable", `The call was not sent: ${problem}`);
    }
    const kept = firstAt(sources);
    if (kept !== undefined) values = withValueAt(values, path, kept);
  }
  return values;
}

/** @type {(data: any, path: string[], value: unknown) => any} What was given as null stays null. */
export function withValueAt(data = {}, [key, ...rest], value) {
  if (!isObject(data)) return data;
  return { ...data, [key]: rest.length ? withValueAt(atPath(data, [key]), rest, value) : value };
}
