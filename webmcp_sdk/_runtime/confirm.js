// Asks the person before a call leaves. It is a courtesy: an agent that can click can also accept.

import { fill } from "./template.js";

/**
 * @param {Tool} tool
 * @param {string} template
 * @param {Values} values
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<boolean>}
 */
export function askPerson(tool, template, values, signal) {
  const defaults = Object.entries(tool.inputSchema.properties).map(([name, schema]) => [
    name,
    schema.default,
  ]);
  const sentence = fill(template, [values, Object.fromEntries(defaults)], (text) => text ?? "");
  /**
   * Styles go through the CSS object model, which a Content Security Policy allows.
   * @param {string} tag
   * @param {Node} parent
   * @param {string} style
   * @param {object} properties
   * @returns {any}
   */
  const add = (tag, parent, style, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), { style }, properties));

  /** @type {HTMLDialogElement} */
  const dialog = add(
    "dialog",
    document.body,
    "all:revert;max-width:28em;border-width:1px;border-radius:.5em;font:1rem system-ui;overflow-wrap:anywhere",
    { role: "alertdialog", ariaLabel: sentence },
  );
  dialog.dataset.webmcpConfirm = "";
  add("p", dialog, "margin:.5em", { textContent: sentence });
  // The first button takes the focus, so a stray Enter declines.
  for (const [value, textContent] of [
    ["decline", "Decline"],
    ["accept", "Accept"],
  ]) {
    const onclick = () => dialog.close(value);
    add("button", dialog, "all:revert;font:inherit;margin:.5em;padding:.5em 1em", {
      value,
      textContent,
      onclick,
    });
  }
  return new Promise((resolve) => {
    signal?.addEventListener("abort", () => dialog.close());
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue == "accept");
    };
    dialog.showModal();
  });
}
