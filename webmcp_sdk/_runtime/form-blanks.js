// Finds signs, other than the scripts' text, that a script fills an empty field. A bundle or another host's
// script cannot be read.

import { textsOf } from "./form-changes.js";
import { holdsText, isTyped } from "./form-values.js";
import { isObject } from "./site.js";

const EDITS = /(?<![a-z])(edit|update)/i;
/** What a page shows in the place of an empty field. */
const SAYS_EMPTY = /^\W*(no|none|not|null|n\/a|unknown|empty)\b.{0,40}$/i;
const EDITOR =
  /(^|\s)(data-)?(editor|editorjs|(ql|trix|monaco|toastui|ck|ace)[-_]?editor|quill|tiptap|prosemirror|codemirror)(\s|$)/i;
const HIDDEN = '[hidden], .hidden, .d-none, [style*="display:none" i], [style*="display: none" i]';
/** Such a field is hidden so that it stays empty. */
const TRAP = /captcha|honey|spam|(?<![a-z])hp(?![a-z])/i;

/**
 * Returns a result and the objects in it. Those in lists are other records, such as comments.
 * @param {any} value
 * @returns {Record<string, unknown>[]}
 */
const objectsIn = (value) => (isObject(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : []);

/** @type {(read: Read | undefined, control: Control) => boolean} */
const wasCleared = (read, { name }) =>
  !!read?.sent.has(name) && !textsOf(read.sent.get(name)).join("").trim();

/**
 * Returns a test of whether the agent has read a text for a control of an edit form.
 * @param {Tool} tool
 * @param {Control[]} controls
 * @param {Map<string, string>} argumentsByField
 * @param {Read | undefined} read the latest of the record
 * @returns {(control: Control) => boolean}
 */
export function wasReadFilled(tool, controls, argumentsByField, read) {
  /** @type {(object: Record<string, unknown>, control: Control) => string} */
  const textFor = (object, { name }) => {
    const keys = [name, argumentsByField.get(name), /\[(\w+)\]$/.exec(name)?.[1]];
    const text = keys.map((key) => key && object[key]).find((value) => typeof value == "string");
    return text?.trim() ?? "";
  };
  // The form may add something else to the record, under the same names. So it must share a text with the
  // read, or be an edit form with no text at all.
  const filled = controls.filter((control) => isTyped(control) && control.value.trim());
  const isEmptyEdit = !holdsText(controls) && EDITS.test(`${tool.name} ${tool.formPage}`);
  const records = objectsIn(read?.result).filter(
    (object) => isEmptyEdit || filled.some((control) => textFor(object, control) == control.value.trim()),
  );
  return (control) =>
    (isTyped(control) || control.type == "hidden") &&
    !wasCleared(read, control) &&
    records
      .map((object) => textFor(object, control))
      .some((text) => /[\p{L}\p{N}]/u.test(text) && !SAYS_EMPTY.test(text));
}

/**
 * Returns whether a textarea only carries the text of an editor.
 * @param {Control} control
 */
export function belongsToEditor(control) {
  if (control.type != "textarea" || TRAP.test(control.name)) return false;
  const neighbours = [control.previousElementSibling, control.nextElementSibling];
  return control.matches(HIDDEN) || neighbours.some((part) => part && isMountPoint(part));
}

/** @param {Element} part */
function isMountPoint(part) {
  if (part.matches("textarea, input, label") || part.querySelector("textarea, input")) return false;
  const names = [part.localName, part.id, part.getAttribute("class"), ...part.getAttributeNames()];
  return part.matches('[contenteditable]:not([contenteditable="false"])') || EDITOR.test(names.join(" "));
}
