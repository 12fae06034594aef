// Asks the person before a call leaves. It is a courtesy: an agent that can click can also accept.

/**
 * @param {string} sentence
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<boolean>}
 */
export function askPerson(sentence, signal) {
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
    "margin:auto;max-width:28em;padding:1.5em;border:1px solid #888;border-radius:.6em;font:16px/1.5 system-ui;overflow-wrap:anywhere",
    { role: "alertdialog", ariaLabel: sentence },
  );
  dialog.dataset.webmcpConfirm = "";
  add("p", dialog, "margin:0 0 1em", { textContent: sentence });
  // The first button takes the focus, so a stray Enter declines.
  for (const [value, textContent] of [
    ["decline", "Decline"],
    ["accept", "Accept"],
  ]) {
    const onclick = () => dialog.close(value);
    add("button", dialog, "all:revert;font:inherit;margin-right:.6em;padding:.4em 1em", {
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
