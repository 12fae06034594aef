// Fills a tool's `body`, and tells the server of the arguments that its `result` reads.
//
// `ToolClient` has the same rules, in _toolkit/testing/body.py.

import { defaultsOf } from "./arguments.js";
import { failure } from "./failure.js";
import { splitChange, textsOf } from "./form-changes.js";
import { atPath, fillData, namesIn } from "./placeholders.js";
import { isObject } from "./site.js";
import { readValues, textsToMask } from "./site-values.js";

/** What proxies commonly accept in one header, with room to spare. */
const MAX_HEADER_CHARS = 4000;

/**
 * Reads the site's values for a call's request.
 * @param {Call} call
 */
export async function valuesFor(call) {
  const names = namesIn(call.tool.body).map((placeholder) => placeholder.split(".")[0]);
  const values = await readValues(names, call.signal);
  call.secrets = [...(call.secrets ?? []), ...textsToMask(values)];
  const inBody = textsToMask(names.map((name) => atPath(values, [name])));
  const header = encodeURIComponent(JSON.stringify(inBody));
  if (inBody[0] && header.length <= MAX_HEADER_CHARS) call.bodySecrets = header;
  return values;
}

/**
 * Returns the fields that the tool's `body` gives the request.
 * @param {Tool} tool
 * @param {Change[]} changes the call's arguments, with their defaults
 * @param {Values} values the site's
 * @param {Lookup | undefined} lookup
 * @param {boolean} [mayHaveGaps] the request is only for the ledger, and will not reach the endpoint
 * @returns {Field[]}
 */
export function bodyFields(tool, changes, values, lookup, mayHaveGaps) {
  if (!tool.body) return [];
  const given = Object.fromEntries(
    changes.flatMap(({ argument, value }) => (argument ? [[argument, value]] : [])),
  );
  const body = fillData(tool.body, (placeholder, mustBeObject) => {
    const path = placeholder.split(".");
    if (Object.hasOwn(tool.inputSchema.properties, path[0])) return atPath(given, path);
    const value = atPath({ ...values, lookup: path[1] ? lookup?.fields : lookup?.record }, path);
    if ((mustBeObject ? isObject(value) : value !== undefined) || mayHaveGaps) return value;
    throw failure(
      "unavailable",
      path[0] == "lookup"
        ? `The call was not sent: ${tool.lookup} gave no ${path.slice(1).join(".") || "record"}.`
        : `This page lacks the value "${placeholder}", which the call needs. Sign in, or try on another page.`,
    );
  });
  if (typeof tool.body == "string" || Array.isArray(tool.body)) return [["body", "", body]];
  const entries = Object.entries(body);
  if (tool.send != "form" && tool.send != "multipart")
    return entries.map(([name, value]) => ["json", name, value]);
  return entries
    .flatMap(([name, value]) => splitChange(tool, { place: "form", name, value }, []))
    .map(({ name, value }) => ["form", name, textsOf(value)]);
}

/**
 * Adds a header with as many of the arguments that `result` reads as fit. A URL has only text, and a redirect
 * may drop it.
 * @param {Call} call
 * @param {Headers} headers
 */
export function addResultArguments({ tool, values }, headers) {
  const all = { ...defaultsOf(tool), ...values };
  let fitting = {};
  for (const name of tool.resultArguments ?? []) {
    const more = { ...fitting, [name]: all[name] };
    const text = encodeURIComponent(JSON.stringify(more));
    if (text.length > MAX_HEADER_CHARS) continue;
    fitting = more;
    headers.set("WebMCP-Arguments", text);
  }
}
