// The sentence that the person must accept, filled from the arguments and the preview.

import { defaultsOf } from "./arguments.js";
import { askPerson } from "./dialog.js";
import { failure } from "./failure.js";
import { readFor } from "./inner-read.js";
import { asText, isObject } from "./site.js";
import { fill } from "./template.js";

/**
 * Writes a value for the person to read, as in "(name: Hat, size: 7)".
 * @param {any} value
 * @returns {string}
 */
function inWords(value) {
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (!isObject(value) || value.rawJSON) return asText(value ?? "");
  const fields = Object.entries(value).map(([name, inner]) => `${name}: ${inWords(inner)}`);
  return fields.length ? `(${fields.join(", ")})` : "";
}

/**
 * Resolves once the person has accepted a sentence that is still true.
 * @param {Call} call
 * @param {string} template
 * @param {AbortSignal} cancel
 */
export async function confirmCall(call, template, cancel) {
  const tool = call.tool;
  const sources = [call.values, defaultsOf(tool)];
  if (!tool.preview) return askPerson(call, fill(template, sources, inWords), cancel);

  for (let accepted; ;) {
    const [preview] = await readFor(call, tool.preview, "The person cannot be asked", cancel);
    const sentence = fill(template, [...sources, preview], (value, name) => {
      // The person must not accept a sentence that lacks a value, such as the price.
      if (value == null && !Object.hasOwn(tool.inputSchema.properties, name.split(".")[0])) {
        throw failure("unavailable", `The person cannot be asked: ${tool.preview} gave no ${name}.`);
      }
      return inWords(value);
    });
    if (sentence == accepted) return;
    await askPerson(call, sentence, cancel);
    accepted = sentence;
  }
}
