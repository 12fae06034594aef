// A read that the script makes on behalf of a call, such as its preview. It is no call of the agent's.

import { isOffered } from "./page-values.js";
import { DRIFT, failure } from "./failure.js";
import { beginCall } from "./journey.js";
import { catalog } from "./site.js";

/**
 * Runs a read tool as a part of a call, with those of the call's arguments that it takes. The read has no
 * span and no index of its own. If it fails, this throws a failure with which the call must end.
 * @param {Call} call
 * @param {string} name the read tool's
 * @param {string} consequence starts the failure's sentence, as "The person cannot be asked" does
 * @param {AbortSignal} cancel
 * @returns {Promise<[result: Result, read: Call]>}
 */
export async function readFor(call, name, consequence, cancel) {
  const tool = catalog.tools.find((other) => other.name == name && isOffered(other));
  if (!tool) throw failure("unavailable", `${consequence}: ${name} is not offered.`);
  const [result, read] = await readWithin(call, tool, call.values, cancel);
  if (result.isError) {
    // The server records a failure that it has answered as the call's own.
    call.isRecorded ||= read.isRecorded;
    call.headersLeftOut = read.headersLeftOut;
    throw {
      ...failure(result.code, `${consequence}: ${name} failed. ${result.error}`),
      [DRIFT]: /** @type {any} */ (result)[DRIFT],
    };
  }
  call.readHasDrift ||= read.flags.has("drift");
  return [result, read];
}

/**
 * Returns what one of the agent's reads gives now. Undefined if it fails, or is more than a plain request.
 * @param {Call} call
 * @param {Read} earlier
 */
export async function readAgain(call, earlier) {
  const tool = catalog.tools.find((other) => other.name == earlier.tool && isOffered(other));
  if (tool?.method != "GET" || tool.confirm || tool.lookup) return undefined;
  const [result] = await readWithin(call, tool, earlier.arguments, call.signal);
  return result.isError ? undefined : result;
}

/**
 * @param {Call} call
 * @param {Tool} tool
 * @param {Values} values
 * @param {AbortSignal} cancel
 * @returns {Promise<[result: Result, read: Call]>}
 */
async function readWithin(call, tool, values, cancel) {
  const taken = Object.entries(values)
    .filter(([argument]) => Object.hasOwn(tool.inputSchema.properties, argument))
    .map(([argument, value]) => [argument, value?.rawJSON ?? value]);
  // As `shaped`, it never takes a cache's copy.
  const read = beginCall(/** @type {Tool} */ ({ ...tool, shaped: true, confirm: undefined }), 0);
  read.index = call.index;
  read.within = call.tool.name;
  return [await call.performRead(read, Object.fromEntries(taken), cancel), read];
}
