// The argument `repeat`, with which an agent asks for the same write once more. No endpoint sees it.

import { invalid } from "./failure.js";
import { offerArgument } from "./registry.js";
import { isObject } from "./site.js";

const REPEAT_SCHEMA = {
  type: "integer",
  minimum: 1,
  description: "Only if the user wants an identical call again: 2 for the second, 3 for the third.",
};

/** @param {Tool} tool */
const repeatName = ({ inputSchema }) =>
  Object.hasOwn(inputSchema.properties, "repeat") ? "webmcp_repeat" : "repeat";

/**
 * Notes the count on the call, and returns the other arguments.
 * @param {Call} call
 * @param {unknown} input
 */
export function takeRepeat(call, input) {
  if (!isObject(input)) return input;
  const name = repeatName(call.tool);
  const { [name]: count, ...others } = input;
  if (count == null) return others;
  if (typeof count == "object" || !/^[1-9]\d{0,8}$/.test(count + "")) {
    throw invalid(`${name}: takes a count, such as 2 for the second identical call.`);
  }
  call.repeat = +count;
  return others;
}

/**
 * Adds the argument to the tool's schema, and returns it as the agent should write it.
 * @param {Tool} tool
 * @param {number} count
 */
export function offerRepeat(tool, count) {
  const name = repeatName(tool);
  offerArgument(tool.name, name, REPEAT_SCHEMA);
  return `"${name}": ${count}`;
}
