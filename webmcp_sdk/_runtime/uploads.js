// Has the person choose the files that an endpoint requires. The agent never sees them.

import { add } from "./dialog-style.js";
import { askPerson } from "./dialog.js";

/**
 * @param {Call} call
 * @param {NonNullable<Tool["uploads"]>} uploads
 * @param {AbortSignal} cancel
 * @returns {Promise<Pair[]>}
 */
export async function chooseFiles(call, uploads, cancel) {
  const { title, name } = call.tool;
  /** @type {HTMLInputElement[]} */
  const inputs = [];
  await askPerson(
    call,
    `Choose what to upload for \u201c${title ?? name.replace(/_/g, " ")}\u201d.`,
    cancel,
    (parent) => {
      for (const { name, label, multiple = false, accept = "" } of uploads) {
        const row = add("label", parent, "display: grid; gap: .25em", { textContent: label });
        const properties = { type: "file", required: true, name, multiple, accept };
        inputs.push(add("input", row, "font: inherit; width: 100%; min-width: 0", properties));
      }
      return () => inputs.every((input) => input.reportValidity());
    },
  );
  return inputs.flatMap(({ name, files }) =>
    [...(files ?? [])].map((file) => /** @type {Pair} */ ([name, file])),
  );
}
