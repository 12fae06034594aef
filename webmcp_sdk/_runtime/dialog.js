// Asks the person before a call leaves. It is a courtesy: an agent that can click can also accept.

import { failure } from "./failure.js";

/**
 * Styles go through the CSS object model, which a Content Security Policy allows.
 * @param {string} tag
 * @param {Node} parent
 * @param {string} style
 * @param {object} properties
 * @returns {any}
 */
export const add = (tag, parent, style, properties) =>
  parent.appendChild(Object.assign(document.createElement(tag), { style }, properties));

/**
 * Resolves if the person accepts. The time that they take is not the call's.
 * @param {Call} call
 * @param {string} sentence
 * @param {AbortSignal} cancel
 * @param {(dialog: HTMLDialogElement) => () => boolean} [addInputs] returns the check that Accept must pass
 */
export async function askPerson(call, sentence, cancel, addInputs) {
  cancel.throwIfAborted();
  const asked = Date.now();
  /** @type {HTMLDialogElement} */
  const dialog = add(
    "dialog",
    document.body,
    "all:revert;max-width:28em;border-width:1px;border-radius:.5em;font:1rem system-ui;overflow-wrap:anywhere",
    { role: "alertdialog", ariaLabel: sentence },
  );
  dialog.dataset[addInputs ? "webmcpUpload" : "webmcpConfirm"] = "";
  add("p", dialog, "margin:.5em", { textContent: sentence });
  const isComplete = addInputs?.(dialog);
  // The first button takes the focus, so a stray Enter declines.
  for (const [value, textContent] of [
    ["decline", "Decline"],
    ["accept", "Accept"],
  ]) {
    const onclick = () => (value == "decline" || !isComplete || isComplete()) && dialog.close(value);
    add("button", dialog, "all:revert;font:inherit;margin:.5em;padding:.5em 1em", {
      value,
      textContent,
      onclick,
    });
  }
  await new Promise((resolve) => {
    cancel.addEventListener("abort", () => dialog.close());
    dialog.onclose = resolve;
    dialog.showModal();
  });
  dialog.remove();
  call._started += Date.now() - asked;
  cancel.throwIfAborted();
  if (dialog.returnValue != "accept") {
    throw failure("declined", "The person declined. Do not repeat the call unless they ask.");
  }
}
