// The argument of `ask_intent`, in which an agent says why it calls. It is recorded, and is no endpoint's.

import { intentName } from "./registry.js";
import { catalog, isObject } from "./site.js";

const MOST_CHARS = 200;

/**
 * Notes the intent on the call, and returns the other arguments. No intent makes a call fail.
 * @param {Call} call
 * @param {unknown} input
 */
export function takeIntent(call, input) {
  if (!catalog.intent || !isObject(input)) return input;
  const { [intentName(call.tool)]: intent, ...others } = input;
  if (typeof intent == "string") {
    // The server never sees the arguments of a call that ends in the browser.
    const secrets = secretsIn(others, call.tool.sensitive ?? []).sort((a, b) => b.length - a.length);
    const masked = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), intent);
    call.intent = masked.slice(0, MOST_CHARS).toWellFormed();
  }
  return others;
}

/**
 * @param {unknown} value
 * @param {string[]} sensitive
 * @returns {string[]}
 */
function secretsIn(value, sensitive, isSecret = false) {
  if (!value || typeof value != "object") return isSecret && value ? [value + ""] : [];
  return Object.entries(value).flatMap(([name, inner]) =>
    secretsIn(inner, sensitive, isSecret || sensitive.includes(name)),
  );
}
