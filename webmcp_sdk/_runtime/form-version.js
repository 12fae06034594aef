// Keeps a freshly fetched version field from defeating the site's check for conflicting edits.
//
// Fields that a call leaves out have their newest values, so they undo nothing. The danger is a field that
// someone changed after the agent read it, and that the call overwrites. So a form with a version is sent only if:
// - the agent gives the version; or
// - its latest read of the record showed that version, or the values that the call overwrites; or
// - it was refused once, has read the record since, and those values have not changed in between.

import { failure } from "./failure.js";
import { textsOf } from "./form-changes.js";
import { controlsNamed, heldBy, isSame, isTyped } from "./form-values.js";
import { asText } from "./site.js";

const MAX_READS = 20;
/** Text this long is the field's under whatever key a result has it. */
const DISTINCT_CHARS = 16;
/** After this long, a time that the site puts in a form to catch robots has changed, and a version has not. */
export const CLOCK_TICK_MILLISECONDS = 1100;

const VERSION =
  /\b(v|ver|(row|lock|obj)?version|rev(id|ision)?|etag|changecheck|checksum|concurrency|lock|generation|(last)?(modified|updated|changed)|lastmod|mtime|edittime|basetimestamp|last commit|sha|hash|digest|md5|seq)\b/;
const NOT_A_VERSION =
  /\b(api|app|form|schema|client|plugin|theme|wpcf7|terms|tos|policy|privacy|consent|js|sdk|csrf|xsrf|nonce|(re)?captcha|honeypot|security|session|auth|by)\b/;
const TIME = /\b(date|time|timestamp|stamp|ts)\b/;
/** How a page's text shows a field with a plain value: `[version="3"]`. */
const FIELD_IN_PAGE_TEXT = /\[([\w.[\]-]{1,64})="([^"\\]*)"\]/g;
const EPOCH = /^1\d{9}(\d{3}|\.\d+)?$/;
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d/;

/** @type {{values: string[], result: Result, started: number}[]} The latest successful reads, oldest first. */
const reads = [];

/** @type {Map<string, {held: string, at: number}>} What each refused edit would have overwritten. */
const refusals = new Map();

/**
 * @param {Call} call a read that succeeded
 * @param {Result} result
 */
export function rememberRead(call, result) {
  reads.push({ values: Object.values(call._values).map(asText), result, started: call._started });
  reads.splice(0, reads.length - MAX_READS);
}

/**
 * Returns what a hidden field looks like. Zero means that nobody has changed the record yet.
 * @param {{name: string, value: string}} field
 * @returns {"version" | "time" | undefined}
 */
function kindOf({ name, value }) {
  const words = name
    .replace(/.*\[(?=[^\]])/, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();
  if (/^(0?|true|false|\d+\.\d+\.\d+.*)$/i.test(value) || NOT_A_VERSION.test(words)) return undefined;
  if (VERSION.test(words)) return "version";
  // A plain date or time in ISO form is more likely a booking's.
  const isTime = EPOCH.test(value) ? TIME.test(words) : ISO_TIME.test(value) && /stamp|\bts\b/.test(words);
  return isTime ? "time" : undefined;
}

/**
 * Returns the hidden fields that may be versions and that would be sent as fetched. None, if the agent gives
 * one.
 * @param {Submission} submission
 * @param {Change[]} entered
 */
function candidates({ controls, action }, entered) {
  // An empty form adds something, as a comment's does.
  const typed = controls.filter(isTyped);
  if (typed[0] && !heldBy(typed).join("")) return [];
  const found = [
    ...controls.filter((control) => control.type == "hidden" && !control.matches(":disabled")),
    ...Array.from(action.searchParams, ([name, value]) => ({ name, value })),
  ].filter(kindOf);
  /** @param {{name: string}} field */
  const changeOf = (field) => entered.find(({ name }) => name == field.name);
  return found.some((field) => changeOf(field)?.argument) ? [] : found.filter((field) => !changeOf(field));
}

/**
 * Returns the times that only a second fetch can tell from a version. None, if the form plainly has one.
 * @param {Submission} submission
 * @param {Change[]} entered
 */
export function hiddenTimes(submission, entered) {
  const fields = candidates(submission, entered);
  return fields.every((field) => kindOf(field) == "time") ? fields.map(({ value }) => value) : [];
}

/**
 * Returns each text in a result, with the key that it is under.
 * @param {unknown} value
 * @returns {[key: string, text: string][]}
 */
function leaves(value, key = "") {
  if (value === null) return [[key, ""]];
  if (typeof value != "object") {
    const text = asText(value);
    const fields = Array.from(text.matchAll(FIELD_IN_PAGE_TEXT), ([, name, held]) => leaves(held, name));
    return [[key, text], ...fields.flat()];
  }
  return Object.entries(value).flatMap(([inner, item]) => leaves(item, Array.isArray(value) ? key : inner));
}

/** @param {string} text */
const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/**
 * Returns whether a result has a field's value, and no other value under that name.
 * @param {[key: string, text: string][]} shown
 * @param {(string | undefined)[]} names
 * @param {string[]} held
 */
function shows(shown, names, held) {
  const wanted = held.map(squeezed);
  const named = shown.filter(([key]) => names.includes(key)).map(([, text]) => squeezed(text));
  if (named.length) return isSame(named, wanted);
  return (
    wanted.length == 1 &&
    wanted[0].length >= DISTINCT_CHARS &&
    shown.some(([, text]) => squeezed(text) == wanted[0])
  );
}

/**
 * Throws a conflict if the call could undo a change that the agent has not seen.
 * @param {Tool} tool
 * @param {Submission} submission before any change
 * @param {Change[]} entered the changes to the form
 * @param {string[]} record the values that say which record it is
 * @param {string[]} earlierTimes the form's `hiddenTimes` a moment ago
 */
export function refuseUnreadVersion(tool, submission, entered, record, earlierTimes) {
  const { controls } = submission;
  const versions = candidates(submission, entered).filter(
    (field) => kindOf(field) == "version" || earlierTimes.includes(field.value),
  );
  if (!versions[0]) return;

  const overwritten = entered
    .map((change) => ({ ...change, named: controlsNamed(controls, change.name) }))
    .filter(({ argument, named }) => argument && named[0])
    .map(({ name, argument, value, named }) => {
      const isFlag = typeof value == "boolean" && named.length == 1 && named[0].type == "checkbox";
      return { name, argument, value, held: isFlag ? [named[0].checked + ""] : heldBy(named) };
    })
    .filter(({ value, held }) => !isSame(held, textsOf(value)));
  if (!overwritten[0]) return;

  const read = reads.findLast(({ values }) => record.every((value) => values.includes(value)));
  const shown = read ? leaves(read.result) : [];
  if (versions.some(({ name, value }) => shows(shown, [name], [value]))) return;
  if (overwritten.every(({ name, argument, held }) => shows(shown, [name, argument], held))) return;

  const key = JSON.stringify([tool.name, record]);
  const held = JSON.stringify(overwritten.map(({ name, held }) => [name, held]));
  const earlier = refusals.get(key);
  if (earlier?.held != held) refusals.set(key, { held, at: Date.now() });
  else if (read && read.started >= earlier.at) return;
  throw failure(
    "conflict",
    `Someone may have changed this since you read it: the form has a version, ${versions[0].name}. ` +
      "Read it again with a tool, make your change to what you get, and call again. " +
      `If no tool reads it, the site's owner must make ${versions[0].name} an argument.`,
  );
}
