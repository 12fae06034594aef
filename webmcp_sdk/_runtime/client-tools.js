// Tools whose handler the page supplies, as `window.webmcpHandlers[name]`.

import { defaultsOf } from "./arguments.js";
import { broken, failure, invalid } from "./failure.js";
import { catalog, isObject, untilAborted } from "./site.js";

const MAX_NESTING = 32;
const NOTE_CHARS = 150;
const HANDLER_CODES =
  /^(invalid_arguments|unauthenticated|forbidden|not_found|conflict|rate_limited|unavailable)$/;

/**
 * @param {Call} call
 * @returns {Promise<Result>}
 */
export async function runHandler(call) {
  const { _tool: tool, _values: values, _signal: signal } = call;
  if (isTooDeep(values, MAX_NESTING)) throw invalid(`The arguments nest deeper than ${MAX_NESTING} levels.`);
  const handlers = window.webmcpHandlers ?? {};
  if (!Object.hasOwn(handlers, tool.name)) throw failure("unavailable", `This page cannot run ${tool.name}.`);
  signal.throwIfAborted();
  call._dispatched = true;
  try {
    const input = { ...defaultsOf(tool), ...values };
    return toResult(await untilAborted(handlers[tool.name](input, { signal }), signal));
  } catch (error) {
    signal.throwIfAborted();
    reportError(error); // for the page's own error tracking; the agent never sees its text
    throw broken(call, "server_error", "The page failed while handling the call.");
  }
}

/** @type {(value: unknown, levels: number) => boolean} */
const isTooDeep = (value, levels) =>
  !!value &&
  typeof value == "object" &&
  (!levels || Object.values(value).some((inner) => isTooDeep(inner, levels - 1)));

/** @param {unknown} returned */
function toResult(returned) {
  if (returned === undefined) return { ok: true };
  const value = JSON.parse(
    JSON.stringify(returned, (_, item) =>
      typeof item != "bigint" ? item : Number.isSafeInteger(Number(item)) ? Number(item) : item + "",
    ),
  );
  if (value?.isError) {
    const code = HANDLER_CODES.test(value.code) ? value.code : "rejected";
    return failure(code, (value.error ?? "The page refused the call.") + "", "failed");
  }
  const result = isObject(value) ? value : { result: value };
  const excess = size(result) - catalog.maxResultChars;
  if (excess <= 0) return result;
  const kept = cut(result, catalog.maxResultChars - NOTE_CHARS);
  const missing = size(result) - size(kept);
  return {
    ...kept,
    truncated: `Missing: ${missing} of ${size(result)} characters. Narrow the call to see the rest.`,
  };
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
