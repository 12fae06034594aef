// Has the person choose the files that an endpoint requires. The agent never sees them.

import { add, askPerson } from "./dialog.js";

/**
 * @param {Call} call
 * @param {NonNullable<Tool["uploads"]>} uploads
 * @param {AbortSignal} cancel
 * @returns {Promise<Pair[]>}
 */
export async function chooseFiles(call, uploads, cancel) {
  const { title, name } = call._tool;
  /** @type {HTMLInputElement[]} */
  let inputs = [];
  await askPerson(
    call,
    `Choose what to upload for \u201c${title ?? name.replace(/_/g, " ")}\u201d.`,
    cancel,
    (dialog) => {
      inputs = uploads.map(({ name, label, multiple = false, accept = "" }) => {
        const row = add("label", dialog, "all:revert;display:block;margin:1em .5em", { textContent: label });
        const properties = { type: "file", required: true, name, multiple, accept };
        return add(
          "input",
          row,
          "all:revert;display:block;font:inherit;margin-top:.25em;max-width:100%",
          properties,
        );
      });
      return () => inputs.every((input) => input.reportValidity());
    },
  );
  return inputs.flatMap(({ name, files }) =>
    [...(files ?? [])].map((file) => /** @type {Pair} */ ([name, file])),
  );
}
