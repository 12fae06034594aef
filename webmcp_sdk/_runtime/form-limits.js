// Refuses an argument that the form's own markup would stop in a browser. Some servers rely on that alone.

import { invalid } from "./failure.js";
import { textsOf } from "./form-changes.js";
import { attribute, buttonFor, isSubmitButton } from "./form-choice.js";
import { controlsNamed, isSame, isTyped } from "./form-values.js";

const TEXT_TYPE = /^(text|search|tel|password|url|email|textarea)$/;
const NUMBER = /^-?(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i;
const DATE = /^\d{4}-\d\d-\d\d$/;
/** A browser also takes a domain that is not ASCII. */
const EMAIL = /^[\w.!#$%&'*+/=?^`{|}~-]+@[^\s@.,;<>]+(\.[^\s@.,;<>]+)*$/;
const ABSOLUTE_URL = /^(?!https?:\/*$)[a-z][a-z\d+.-]*:/i;

/** @param {string} text */
const isDate = (text) => DATE.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text));

/**
 * Throws if a browser would not submit one of the agent's values. One that the form already holds passes.
 * @param {Submission} submission before any change
 * @param {Change[]} changes
 * @param {boolean} isJson a script sends the form, and may write its dates in another way
 */
export function refuseBeyondLimits({ form, controls }, changes, isJson) {
  const button =
    changes.map((change) => buttonFor(controls, change)).find(Boolean) ?? controls.find(isSubmitButton);
  const isValidated = attribute(form, "novalidate") == null && !button?.hasAttribute("formnovalidate");
  const problems = changes.flatMap(({ name, argument, value }) => {
    const usable = controlsNamed(controls, name).filter(
      (control) => isTyped(control) && !control.matches(":disabled, [readonly]"),
    );
    if (!argument || typeof value == "boolean") return [];
    return textsOf(value).flatMap((text, at) => {
      const control = usable[at];
      if (!control || !text || isSame([control.value], [text]) || (isJson && control.type == "date"))
        return [];
      const wanted = brokenLimit(control, text, isValidated);
      return wanted ? `${argument}: the form takes ${wanted}` : [];
    });
  });
  if (problems[0]) throw invalid([...new Set(problems)].join("; ") + ".");
}

/**
 * Returns what the control takes, if the text is not that.
 * @param {Control} control
 * @param {string} given
 * @param {boolean} isValidated
 */
function brokenLimit(control, given, isValidated) {
  const { type, maxLength, minLength, multiple } = control;
  const text = /email|url/.test(type) ? given.trim() : given.replaceAll("\r\n", "\n");
  const isText = TEXT_TYPE.test(type);
  // Nobody can type past this, so it holds without validation too.
  if (isText && maxLength >= 0 && text.length > maxLength) return `at most ${maxLength} characters`;
  if (!isValidated || !text) return undefined;
  if (type == "number" || type == "range")
    return NUMBER.test(text)
      ? brokenBound(control, +text, (bound) => NUMBER.test(bound) && +bound)
      : "a number";
  if (type == "date")
    return isDate(text)
      ? brokenBound(control, text, (bound) => isDate(bound) && bound)
      : "a date as YYYY-MM-DD";
  if (!isText) return undefined;
  if (text.length < minLength) return `at least ${minLength} characters`;
  const parts = type == "email" && multiple ? text.split(",").map((part) => part.trim()) : [text];
  if (type == "email" && !parts.every((part) => EMAIL.test(part))) return "an email address";
  if (type == "url" && !ABSOLUTE_URL.test(text)) return "a whole URL, such as https://example.com/";
  const { pattern } = control;
  return pattern && !parts.every((part) => matches(pattern, part))
    ? `text that matches ${pattern}`
    : undefined;
}

/**
 * @template {string | number} T
 * @param {Control} control
 * @param {T} value
 * @param {(bound: string) => T | false} read gives false for a bound that a browser ignores
 */
function brokenBound({ min, max }, value, read) {
  const [low, high] = [read(min), read(max)];
  if (low !== false && value < low) return `at least ${min}`;
  return high !== false && value > high ? `at most ${max}` : undefined;
}

/**
 * @param {string} pattern
 * @param {string} text
 */
function matches(pattern, text) {
  try {
    return new RegExp(`^(?:${new RegExp(pattern, "v").source})$`, "v").test(text);
  } catch {
    return true; // a browser ignores a pattern that it cannot read
  }
}
