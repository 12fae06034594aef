// Tools whose handler the page supplies, as `window.webmcpHandlers[name]`.
//
// No ledger has their results, so a duplicate gets `earlier` only in the page that made the first call. After
// an `unknown` outcome, an identical call of a consequential one is a duplicate too.

import { ownScriptRun } from "./own-script.js";
import { defaultsOf } from "./arguments.js";
import { maskedAndSized } from "./client-secrets.js";
import { broken, failure, invalid } from "./failure.js";
import { isObject, untilAborted } from "./site.js";

const MAX_NESTING = 32;
export const HANDLER_CODES =
  /^(invalid_arguments|unauthenticated|forbidden|not_found|conflict|rate_limited|unavailable)$/;

/**
 * @param {Call} call
 * @returns {Promise<Result>}
 */
export async function runHandler(call) {
  const { tool, values, signal } = call;
  if (isTooDeep(values, MAX_NESTING)) throw invalid(`The arguments nest deeper than ${MAX_NESTING} levels.`);
  await untilAborted(ownScriptRun(), signal);
  const handlers = window.webmcpHandlers ?? {};
  if (!Object.hasOwn(handlers, tool.name)) throw failure("unavailable", `This page cannot run ${tool.name}.`);
  signal.throwIfAborted();
  call.dispatched = true;
  try {
    const input = { ...defaultsOf(tool), ...values };
    const returned = await untilAborted(handlers[tool.name](input, { signal }), signal);
    return await maskedAndSized(call, toResult(returned));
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
  return isObject(value) ? value : { result: value };
}
