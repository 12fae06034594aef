// Finds signs, other than the scripts' text, that a script fills an empty field. A bundle or another host's
// script cannot be read.

import { controlsNamed, heldBy, holdsText, isBox, isTyped } from "./form-values.js";
import { isObject } from "./site.js";

const EDITS = /(?<![a-z])(edit|update)/i;
/** What a page shows in the place of an empty field. */
const SAYS_EMPTY = /^\W*(no|none|not|null|n\/a|unknown|empty)\b.{0,40}$/i;
const EDITOR =
  /(^|\s)(data-)?(editor|editorjs|(ql|trix|monaco|toastui|ck|ace)[-_]?editor|quill|tiptap|prosemirror|codemirror)(\s|$)/i;
const HIDDEN = '[hidden], .hidden, .d-none, [style*="display:none" i], [style*="display: none" i]';
const LOADING = /^\W*loading\b/i;
/** Such a field is hidden so that it stays empty. */
const TRAP = /captcha|honey|spam|(?<![a-z])hp(?![a-z])/i;

/**
 * Returns a result and the objects in it. Those in lists are other records, such as comments.
 * @param {any} value
 * @returns {Record<string, unknown>[]}
 */
const objectsIn = (value) => (isObject(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : []);

/**
 * Returns the controls that a call leaves out, and to which the server gave no value.
 * @param {Control[]} controls the form's, before any change
 * @param {Change[]} changes
 */
export const blanksOf = (controls, changes) =>
  controls.filter(
    (control) =>
      control.name &&
      !/submit|image|reset|button|file|password/.test(control.type) &&
      !control.matches(":disabled") &&
      !changes.some(({ name }) => name == control.name) &&
      (!heldBy(controlsNamed(controls, control.name)).join("").trim() ||
        (control.type == "select-one" && !control.querySelector("option[selected]") && holdsText(controls))),
  );

/**
 * Returns the JSON objects that a page carries for its scripts.
 * @param {Document} page
 */
export function dataIn(page) {
  const texts = [...page.querySelectorAll("*")].flatMap((part) => [
    part.matches('script[type="application/json"]') ? (part.textContent ?? "") : "",
    ...[...part.attributes].map(({ name, value }) => (name.startsWith("data-") ? value : "")),
  ]);
  return texts
    .filter((text) => text.trimStart().startsWith("{"))
    .flatMap((text) => {
      try {
        return JSON.parse(text);
      } catch {
        return [];
      }
    });
}

/**
 * Returns a test of whether the record has a value for a blank control of its edit form.
 * @param {Tool} tool
 * @param {Control[]} controls
 * @param {Map<string, string>} argumentsByField
 * @param {unknown[]} data what may hold the record: a read's result, or the page's JSON
 * @returns {(control: Control) => boolean}
 */
export function hasValueIn(tool, controls, argumentsByField, data) {
  /** @type {(object: Record<string, unknown>, control: Control) => unknown} */
  const valueFor = (object, { name }) => {
    const keys = [name, argumentsByField.get(name), /(\w+)(?:\]|\]?\[\])$/.exec(name)?.[1]];
    return keys
      .map((key) => (key && Object.hasOwn(object, key) ? object[key] : null))
      .find((value) => value != null);
  };
  // The form may add something else to the record, under the same names. So it must share a text with the
  // record, or be an edit form with no text at all.
  const filled = controls.filter((control) => isTyped(control) && control.value.trim());
  const isEmptyEdit = !holdsText(controls) && EDITS.test(`${tool.name} ${tool.formPage}`);
  /** @type {(object: Record<string, unknown>, control: Control) => boolean} */
  const shares = (object, control) => {
    const value = valueFor(object, control);
    return typeof value == "string" && value.trim() == control.value.trim();
  };
  const records = data
    .flatMap(objectsIn)
    .filter((object) => isEmptyEdit || filled.some((control) => shares(object, control)));
  return (control) => records.some((object) => wouldLose(control, valueFor(object, control)));
}

/**
 * Returns whether saving a blank control would replace the record's value.
 * @param {Control} control
 * @param {unknown} value
 */
function wouldLose(control, value) {
  if (typeof value == "boolean") return value && control.type == "checkbox";
  const texts = [value]
    .flat()
    .filter((item) => item && (typeof item == "string" || typeof item == "number"))
    .map((item) => (item + "").trim().toLowerCase())
    .filter((text) => /[\p{L}\p{N}]/u.test(text) && !SAYS_EMPTY.test(text));
  if (isBox(control)) return texts.includes(control.value.toLowerCase());
  if (control.localName != "select") return !!texts[0];
  /** @param {HTMLOptionElement} option */
  const isMeant = ({ value, text }) =>
    texts.includes(value.toLowerCase()) || texts.includes(text.toLowerCase());
  const options = [...control.options];
  if (!texts[0] || options.some((option) => option.selected && isMeant(option))) return false;
  return options.some(isMeant) || !options.some((option) => option.value);
}

/**
 * Returns whether a blank control's markup shows that it waits for a script: it only carries the text of an
 * editor, or is a list whose choices are still to come.
 * @param {Control} control
 */
export function awaitsScript(control) {
  if (control.type == "select-one") return [...control.options].every(({ text }) => LOADING.test(text));
  if (!/textarea|hidden/.test(control.type) || TRAP.test(control.name)) return false;
  const editors = [control.previousElementSibling, control.nextElementSibling].filter(
    (part) => part && isMountPoint(part),
  );
  // Trix starts from the value of its hidden field.
  if (control.type == "hidden") return editors.some((part) => part?.localName != "trix-editor");
  return control.matches(HIDDEN) || !!editors[0];
}

/** @param {Element} part */
function isMountPoint(part) {
  if (part.matches("textarea, input, label") || part.querySelector("textarea, input")) return false;
  const names = [part.localName, part.id, part.getAttribute("class"), ...part.getAttributeNames()];
  return part.matches('[contenteditable]:not([contenteditable="false"])') || EDITOR.test(names.join(" "));
}
