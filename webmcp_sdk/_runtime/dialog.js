// Asks the person before a call leaves. It is a courtesy: an agent that can click can also accept.

import { add, DIALOG_STYLE, keepReadable, setStyle } from "./dialog-style.js";
import { failure } from "./failure.js";
import { untilAborted } from "./site.js";

/**
 * Adds controls below the sentence, and returns the check that Accept must pass.
 * @typedef {(parent: HTMLElement) => () => boolean} AddInputs
 */

const ACCEPT_DELAY_MILLISECONDS = 600;
const ANSWERING_KEYS = ["Enter", " ", "Escape"];
// In an argument, these would reorder the rest of the sentence, so that 100 reads as 001.
const DIRECTION_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** @type {Promise<unknown>} Settles when every dialog that is open or waiting has closed. */
let queue = Promise.resolve();

/**
 * Shows a dialog once the earlier ones have closed, and resolves if the person accepts.
 * The time that this takes is not the call's.
 * @param {Call} call
 * @param {string} sentence
 * @param {AbortSignal} cancel
 * @param {AddInputs} [addInputs]
 */
export async function askPerson(call, sentence, cancel, addInputs) {
  const asked = Date.now();
  const answer = queue.then(() => showDialog(sentence.replace(DIRECTION_OVERRIDES, ""), cancel, addInputs));
  queue = Promise.allSettled([answer]);
  const isAccepted = await untilAborted(answer, cancel).finally(() => (call.started += Date.now() - asked));
  cancel.throwIfAborted();
  if (!isAccepted) throw failure("declined", "The person declined. Do not repeat the call unless they ask.");
}

/**
 * Resolves to whether the person accepted, once the dialog is gone.
 * @param {string} sentence
 * @param {AbortSignal} cancel
 * @param {AddInputs} [addInputs]
 * @returns {Promise<boolean>}
 */
async function showDialog(sentence, cancel, addInputs) {
  cancel.throwIfAborted();
  const closed = new AbortController();
  // Outside the body, which the page may hide or replace.
  const dialog = add("dialog", document.documentElement, DIALOG_STYLE, {
    role: "alertdialog",
    ariaLabel: sentence,
  });
  try {
    dialog.dataset[addInputs ? "webmcpUpload" : "webmcpConfirm"] = "";
    // A long sentence scrolls by itself, so the focus on a button does not move it to its end.
    const content = add("div", dialog, "display: grid; gap: 1em; padding: 1em; overflow: auto");
    add("p", content, "display: grid; margin: 0; unicode-bidi: plaintext", { textContent: sentence });
    const isComplete = addInputs?.(content) ?? (() => true);
    keepReadable(dialog, closed.signal);

    return await new Promise((resolve, reject) => {
      addButtons(dialog, (isAccepted) => (!isAccepted || isComplete()) && resolve(isAccepted));
      dialog.onclose = () => resolve(false);
      cancel.addEventListener("abort", reject, { signal: closed.signal });
      whenRemoved(dialog, closed.signal, () =>
        reject(failure("unavailable", "The page changed before the person answered. Call again.")),
      );
      dialog.showModal();
      if (content.scrollHeight > content.clientHeight) {
        setStyle(content, "border-bottom: 1px solid GrayText; scrollbar-color: GrayText Canvas");
      }
    });
  } finally {
    closed.abort();
    dialog.close(); // gives the focus back
    dialog.remove();
  }
}

/**
 * Adds Decline and Accept. A click or a key that was meant for what came before presses neither.
 * @param {HTMLDialogElement} dialog
 * @param {(isAccepted: boolean) => void} answer
 */
function addButtons(dialog, answer) {
  const row = add("div", dialog, "display: flex; flex-wrap: wrap; gap: 1em; padding: .5em 1em 1em");
  /** @type {(value: string, textContent: string) => HTMLButtonElement} */
  const addButton = (value, textContent) =>
    add("button", row, "display: flex; font: inherit; padding: .5em 1em", {
      value,
      textContent,
      onclick(/** @type {MouseEvent} */ event) {
        const isDoubleClick = event.detail > 1;
        if (!isDoubleClick) answer(value == "accept");
      },
    });
  addButton("decline", "Decline").autofocus = true;
  const accept = addButton("accept", "Accept");
  accept.disabled = true;
  // A hidden tab draws no frame, so the delay starts when the person can see the dialog.
  requestAnimationFrame(() => setTimeout(() => (accept.disabled = false), ACCEPT_DELAY_MILLISECONDS));
  dialog.onkeydown = (event) => {
    if (event.repeat && ANSWERING_KEYS.includes(event.key)) event.preventDefault();
  };
}

/**
 * Calls back if the page removes the dialog. That fires no `close` event, and the queue would wait for ever.
 * @param {HTMLDialogElement} dialog
 * @param {AbortSignal} signal ends the watch
 * @param {() => void} callback
 */
function whenRemoved(dialog, signal, callback) {
  const observer = new MutationObserver(() => dialog.isConnected || callback());
  observer.observe(document, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
