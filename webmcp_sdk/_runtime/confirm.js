// The sentence that the person must accept, filled from the arguments and the preview.

import { defaultsOf } from "./arguments.js";
import { perform } from "./call.js";
import { askPerson } from "./dialog.js";
import { failure } from "./failure.js";
import { beginCall } from "./journey.js";
import { asText, catalog, isObject } from "./site.js";
import { fill } from "./template.js";

/** @type {(value: any) => string} */
const inWords = (value) =>
  Array.isArray(value)
    ? value.map(inWords).join(", ")
    : isObject(value) && !value.rawJSON
      ? Object.entries(value)
          .map(([name, inner]) => `${name}: ${inWords(inner)}`)
          .join(", ")
          .replace(/.+/s, "($&)")
      : asText(value ?? "");

/**
 * Resolves once the person has accepted a sentence that is still true.
 * @param {Call} call
 * @param {string} template
 * @param {AbortSignal} cancel
 */
export async function confirmCall(call, template, cancel) {
  const tool = call._tool;
  const sources = [call._values, defaultsOf(tool)];
  if (!tool.preview) return askPerson(call, fill(template, sources, inWords), cancel);

  for (let accepted; ;) {
    const sentence = fill(template, [...sources, await readPreview(call, cancel)], (value, name) => {
      // A sentence with a hole in place of the price is none to accept.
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

/**
 * The read tool gets those of the call's arguments that it takes.
 * @param {Call} call
 * @param {AbortSignal} cancel
 */
async function readPreview({ _tool: { preview }, _values: values }, cancel) {
  const tool = catalog.tools.find(({ name }) => name == preview);
  if (!tool) throw failure("unavailable", `The person cannot be asked: ${preview} is not offered.`);
  const shared = Object.entries(values)
    .filter(([name]) => Object.hasOwn(tool.inputSchema.properties, name))
    .map(([name, value]) => [name, value?.rawJSON ?? value]);
  // As `shaped`, it never takes a cache's copy.
  const read = beginCall(/** @type {Tool} */ ({ ...tool, shaped: true, confirm: undefined }));
  const result = await perform(read, Object.fromEntries(shared), {}, cancel);
  if (result.isError)
    throw failure(result.code, `The person cannot be asked: ${preview} failed. ${result.error}`);
  return result;
}
