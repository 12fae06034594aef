// What a browser would submit after a person had entered the call's values in a form.

import { asText } from "./site.js";

/**
 * Through the prototype, because a field named `action` hides the form's own property.
 * @param {HTMLFormElement} form
 * @param {"action" | "enctype"} name
 * @returns {string}
 */
export const formProperty = (form, name) => Reflect.get(HTMLFormElement.prototype, name, form);

/**
 * With those outside the form that name it in `form=`.
 * @param {HTMLFormElement} form
 * @returns {HTMLInputElement[]}
 */
export const controlsOf = (form) => [
  .../** @type {any} */ (Reflect.get(HTMLFormElement.prototype, "elements", form)),
];

/**
 * No button is among the fields, unless it is given.
 * @param {HTMLFormElement} form
 * @param {Place} place where the form's fields go
 * @param {Field[]} given
 * @param {(name: string) => Result} readOnly makes the failure for a field that a person could not set
 * @returns {Field[]}
 */
export function layOver(form, place, given, readOnly) {
  const controls = controlsOf(form);
  /** @type {Map<string, unknown>} */
  const typed = new Map();
  for (const [at, name, value] of given) {
    if (at != place) continue;
    const texts = [value].flat().map(asText);
    const visible = controls.filter((control) => control.name == name && control.type != "hidden");
    if (isLocked(visible, texts)) throw readOnly(name);
    // Boxes are ticked in the form, so that they send their own values, beside any hidden twin's.
    const boxes = place == "json" ? [] : visible.filter(({ type }) => type == "checkbox");
    if (boxes.length == 1 && typeof value == "boolean") boxes[0].checked = value;
    else if (boxes[0] && texts.every((text) => boxes.some((box) => box.value == text))) {
      for (const box of boxes) box.checked = texts.includes(box.value);
    } else typed.set(name, value);
  }

  /** @type {Map<string, unknown>} */
  const unplaced = new Map(typed);
  /** @type {[string, unknown][]} */
  const entries = [...new FormData(form)].flatMap(([name, own]) =>
    !typed.has(name) ? [[name, own]] : unplaced.delete(name) ? [[name, typed.get(name)]] : [],
  );
  /** @type {(value: unknown) => unknown} A browser sends each line break as CRLF. */
  const asSubmitted = (value) =>
    typeof value == "string" && place != "json" ? value.replace(/\r\n?|\n/g, "\r\n") : value;
  return [
    ...given.filter(([at]) => at != place),
    ...[...entries, ...unplaced].map(
      ([name, value]) => /** @type {Field} */ ([place, name, asSubmitted(value)]),
    ),
  ];
}

/**
 * @param {HTMLInputElement[]} controls all of one name
 * @param {string[]} texts
 */
function isLocked(controls, texts) {
  /** @param {HTMLInputElement | HTMLOptionElement} part */
  const isFixed = (part) => part.matches(":disabled, input[readonly], textarea[readonly]");
  const chosen = controls
    .flatMap((control) => [control, ...control.querySelectorAll("option")])
    .filter((part) => texts.includes(part.value));
  return (!!controls[0] && controls.every(isFixed)) || (!!chosen[0] && chosen.every(isFixed));
}
