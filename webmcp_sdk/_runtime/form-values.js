// Enters a call's values in a fetched form as a person would, and reads what the browser would then submit.

import { drifted, failure, invalid } from "./failure.js";
import { textsOf, textsWithoutControl } from "./form-changes.js";
import { buttonFor, isSubmitButton } from "./form-choice.js";
import { officialName, withCrLf } from "./form-encoding.js";

const MAX_LISTED_CHOICES = 30;
const MAX_LABEL_CHARS = 40;
const BOOLEAN_WORDS = { true: /^(true|1|yes|y|on)$/i, false: /^(false|0|no|n|off)$/i };

/** @param {Control} control */
const isButton = (control) => isSubmitButton(control) || control.type == "reset" || control.type == "button";

/** @param {Control} control */
export const isBox = ({ type }) => type == "checkbox" || type == "radio";

/** @param {Control} control */
const isSelect = ({ localName }) => localName == "select";

/** @param {Control} control */
export const isTyped = (control) =>
  !(isButton(control) || isBox(control) || isSelect(control) || /hidden|file/.test(control.type));

/** @param {Element} part a control or an option */
const isLocked = (part) => part.matches(":disabled, input[readonly], textarea[readonly]");

/**
 * Returns whether a form has text in it, as one that edits a record does.
 * @param {Control[]} controls
 */
export const holdsText = (controls) =>
  controls.some(
    ({ type, value, name }) => name && /^(text|textarea|email|url|tel)$/.test(type) && value.trim(),
  );

/**
 * Returns the values that some controls hold, even if they are disabled.
 * @param {Control[]} controls
 */
export const heldBy = (controls) =>
  controls.flatMap((control) => {
    if (isSelect(control)) return Array.from(control.selectedOptions, ({ value }) => value);
    return isButton(control) || (isBox(control) && !control.checked) ? [] : [control.value];
  });

/**
 * Returns the controls of a name that a person would use. Hidden ones count only if there are no others.
 * @param {Control[]} controls
 * @param {string} name
 */
export function controlsNamed(controls, name) {
  const named = controls.filter((control) => control.name == name && !isButton(control));
  const visible = named.filter(({ type }) => type != "hidden");
  return visible[0] ? visible : named;
}

/**
 * Makes the changes, and returns the form's entries. Throws a failure where a person could not make one.
 * @param {Submission} submission
 * @param {Change[]} changes
 * @param {string} charset
 * @returns {Pair[]}
 */
export function submit({ form, controls }, changes, charset) {
  /** @type {Control | undefined} */
  let pressed;
  /** @type {Pair[]} */
  const added = [];
  /** @type {Map<string, string[]>} Values beyond the controls of their name. */
  const surplus = new Map();
  for (const change of changes) {
    const { name, value } = change;
    const button = buttonFor(controls, change);
    const named = controlsNamed(controls, name);
    if (button && !pressed) {
      pressed = press(button, change);
    } else if (named[0] && !button) {
      surplus.set(name, enter(named, change));
    } else if (change.needsNoControl || controls.some((control) => control.name == name)) {
      added.push(...textsWithoutControl(value).map((text) => /** @type {Pair} */ ([name, text])));
    } else {
      throw noControl(change);
    }
  }

  const entries = /** @type {Pair[]} */ ([...new FormData(form, pressed)]);
  for (const [name, texts] of surplus) {
    const last = entries.findLastIndex(([other]) => other == name);
    entries.splice(
      last < 0 ? entries.length : last + 1,
      0,
      ...texts.map((text) => /** @type {Pair} */ ([name, text])),
    );
  }
  const namesCharset = (/** @type {string} */ name) =>
    /^_charset_$/i.test(name) && controls.some((control) => control.name == name && control.type == "hidden");
  return [...entries, ...added].map(([name, value]) => [
    name,
    namesCharset(name) ? officialName(charset) : typeof value == "string" ? withCrLf(value) : value,
  ]);
}

/**
 * Returns the members of a JSON body that a script makes of the form. The call's values keep their types.
 * @param {Submission} submission
 * @param {Change[]} changes
 * @returns {[string, unknown][]}
 */
export function submitAsJson({ form, controls }, changes) {
  /** @type {Map<string, unknown>} */
  const members = new Map();
  const entries = new FormData(form);
  for (const [name, value] of entries) {
    const named = controlsNamed(controls, name);
    const isList = named[0]?.type == "select-multiple" || (named[1] && named[0].type == "checkbox");
    members.set(name, isList ? entries.getAll(name) : typeof value == "string" ? value : "");
  }
  for (const change of changes) {
    const { name, value, needsNoControl } = change;
    const named = controlsNamed(controls, name);
    const parts = controls.filter((control) => control.name == name || control.name.startsWith(name + "["));
    if (!parts[0] && !needsNoControl) throw noControl(change);
    if (named[0] && named.every(isLocked) && !isSame(heldBy(named), textsOf(value))) throw readOnly(name);
    members.set(name, value);
  }
  return [...members];
}

/** @param {Change} change */
const noControl = ({ name, argument }) =>
  drifted(
    failure(
      "rejected",
      `The form has no field ${name}${argument == name ? "" : `, for the argument ${argument}`}.`,
    ),
    "field",
    argument,
  );

/** @param {string} name */
const readOnly = (name) => failure("forbidden", `The form's field ${name} is read-only.`);

/** @type {(some: string[], others: string[]) => boolean} */
export const isSame = (some, others) =>
  some.length == others.length && some.every((text, at) => withCrLf(text) == withCrLf(others[at]));

/**
 * @param {Control} button
 * @param {Change} change
 */
function press(button, { name, value }) {
  if (isLocked(button)) throw readOnly(name);
  // A page's script may give the button its value. A button with none sends its label, which a person's would too.
  const [text = ""] = textsOf(value);
  if (value !== true && button.value != text) button.value = text;
  return button;
}

/**
 * Sets the controls of one name. Returns the values that none of them could take.
 * @param {Control[]} named
 * @param {Change} change
 * @returns {string[]}
 */
function enter(named, change) {
  const usable = named.filter((control) => !isLocked(control));
  if (!usable[0]) {
    // An agent often sends back all that it read.
    const isTicked = named.length == 1 && named[0].type == "checkbox" ? named[0].checked : undefined;
    if (isTicked === change.value || isSame(heldBy(named), textsOf(change.value))) return [];
    throw readOnly(change.name);
  }
  if (usable[0].type == "file")
    throw invalid(`${change.argument ?? change.name}: the form takes a file here.`);
  if (isBox(usable[0])) return tick(named.filter(isBox), change);
  if (isSelect(usable[0])) return select(usable.filter(isSelect), change);
  return type(usable, change);
}

/** @typedef {{value: string, label: string}} Choice */

/** @param {string | null | undefined} text */
const tidied = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/**
 * Returns what some lists or boxes offer.
 * @param {Control[]} controls
 * @returns {Choice[]}
 */
const choicesOf = (controls) =>
  controls.flatMap((control) =>
    isSelect(control)
      ? Array.from(control.options, ({ value, text }) => ({ value, label: tidied(text) }))
      : { value: control.value, label: tidied(control.labels?.[0]?.textContent) },
  );

/**
 * Returns the texts of a value, among those on offer. A boolean picks the choice that means it, such as "yes"
 * or "0". An argument that is no choice's value picks the only choice with that label. A number does not,
 * since it may be the id of a record that has gone.
 * @param {Change} change
 * @param {Choice[]} choices
 */
function chosenTexts({ value, argument }, choices) {
  const offered = choices.map((choice) => choice.value);
  const meant = typeof value == "boolean" && offered.find((text) => BOOLEAN_WORDS[`${value}`].test(text));
  if (meant) return [meant];
  return textsOf(value).map((text) => {
    if (!argument || offered.includes(text) || !/\p{L}/u.test(text)) return text;
    const labelled = choices.filter(({ label }) => label.toLowerCase() == tidied(text).toLowerCase());
    return new Set(labelled.map((choice) => choice.value)).size == 1 ? labelled[0].value : text;
  });
}

/**
 * @param {Change} change
 * @param {Choice[]} choices
 */
function notOffered({ argument }, choices) {
  const listed = choices.slice(0, MAX_LISTED_CHOICES).map(({ value, label }) => {
    const meaning = label && label != value ? ` (${label.slice(0, MAX_LABEL_CHARS)})` : "";
    return JSON.stringify(value) + meaning;
  });
  const more = choices.length > listed.length ? " and others" : "";
  return invalid(`${argument}: the form offers only ${listed.join(", ")}${more}.`);
}

/** @param {Change} change */
const takesOne = ({ argument, name }) => invalid(`${argument ?? name}: the form takes one value.`);

/**
 * @param {Control[]} boxes checkboxes or radio buttons
 * @param {Change} change
 */
function tick(boxes, change) {
  const { value } = change;
  if (boxes.length == 1 && typeof value == "boolean") {
    boxes[0].checked = value;
    return [];
  }
  const offered = boxes.map((box) => box.value);
  const texts = chosenTexts(change, choicesOf(boxes)).filter((text) => text || offered.includes(text));
  const unknown = texts.filter((text) => !offered.includes(text));
  if (unknown[0] && change.argument) throw notOffered(change, choicesOf(boxes));
  if (texts.length > 1 && boxes[0].type == "radio") throw takesOne(change);
  for (const text of texts) {
    const own = boxes.filter((box) => box.value == text);
    if (own[0] && own.every((box) => isLocked(box) && !box.checked)) throw readOnly(change.name);
  }
  for (const box of boxes) if (!isLocked(box)) box.checked = texts.includes(box.value);
  return unknown;
}

/**
 * @param {Control[]} selects
 * @param {Change} change
 */
function select(selects, change) {
  const texts = chosenTexts(change, choicesOf(selects));
  if (selects[1])
    return texts.flatMap((text, at) => (selects[at] ? choose(selects[at], [text], change) : [text]));
  if (texts.length > 1 && !selects[0].multiple) throw takesOne(change);
  return choose(selects[0], texts, change);
}

/**
 * @param {Control} list
 * @param {string[]} texts
 * @param {Change} change
 */
function choose(list, texts, change) {
  const options = [...list.options];
  const offered = options.map(({ value }) => value);
  const wanted = list.multiple ? texts.filter((text) => text || offered.includes(text)) : [texts[0] ?? ""];
  // A list that holds only its present choice gets the others from a script, as a person types.
  const isComplete = options.some((option) => option.value && !option.selected);
  const chosen = wanted.map((text) => {
    const own = options.filter(({ value }) => value == text);
    const option = own.find((one) => !isLocked(one)) ?? own.find((one) => one.selected);
    if (option) return option;
    if (own[0]) throw readOnly(change.name);
    if (isComplete && change.argument) throw notOffered(change, choicesOf([list]));
    return list.appendChild(Object.assign(list.ownerDocument.createElement("option"), { value: text }));
  });
  for (const option of list.options) if (list.multiple) option.selected = false;
  for (const option of chosen) option.selected = true;
  return [];
}

/**
 * Puts a value into text controls. A list fills the controls in order, and empties the rest.
 * @param {Control[]} controls
 * @param {Change} change
 */
function type(controls, change) {
  const { value, argument } = change;
  const isList = Array.isArray(value);
  const isDigitFlag = typeof value == "boolean" && /^[01]$/.test(controls[0].value);
  const texts = isDigitFlag ? [+value + ""] : textsOf(value);
  // Of several hidden fields of one name, a server reads the first or the last.
  const isHidden = controls[0].type == "hidden";
  for (const [at, control] of (isList || isHidden ? controls : controls.slice(0, 1)).entries()) {
    const text = texts[at] ?? "";
    if (/[\r\n]/.test(text) && !/textarea|hidden/.test(control.type)) {
      throw invalid(`${argument ?? change.name}: the form takes one line of text.`);
    }
    if (isHidden && at >= texts.length) control.disabled = true;
    control.value = text;
    // The browser tidies some values. One that it drops or replaces goes as given, for the site to judge.
    const isReplaced = control.type == "range" || (control.type == "color" && !/^#[\da-f]{6}$/i.test(text));
    if (control.value != text && (isReplaced || !control.value) && !/email|url/.test(control.type)) {
      control.type = "hidden";
      control.value = text;
    }
  }
  return texts.slice(controls.length);
}
