// Runs a tool's `lookup` just before its request, and refuses the call if the record has changed.
//
// `ToolClient` has the same rules, in _toolkit/testing/body.py.

import { canonicalJson } from "./digests.js";
import { failure } from "./failure.js";
import { readFor } from "./inner-read.js";
import { unmaskedResults } from "./masks.js";
import { atPath } from "./placeholders.js";

/** @type {(value: unknown) => string} A version may be a number in the result, and text in the argument. */
const comparable = (value) => (typeof value == "string" ? value : value === null ? "" : canonicalJson(value));

/**
 * Returns the lookup's result, without masks. Throws a failure if the call must not be sent.
 * @param {Call} call
 * @param {string} name the read tool's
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
  return result;
}

/**
 * Returns the call's arguments. Where one with a default was left out, the record keeps the value that it
 * has.
 * @param {Call} call
 * @param {Result} lookup
 */
export function overDefaults({ tool, values }, lookup) {
  const kept = (tool.defaults ?? []).filter((name) => Object.hasOwn(lookup, name));
  return { ...Object.fromEntries(kept.map((name) => [name, lookup[name]])), ...values };
}
