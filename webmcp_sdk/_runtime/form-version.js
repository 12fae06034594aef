// Keeps an edit from undoing a change that the agent has not seen.
//
// Fields that a call leaves out have their newest values, so they undo nothing. The danger is a field that
// someone changed after the agent read it, and that the call overwrites. So a form with a version is sent only if:
// - the agent gives the version; or
// - its latest read of the record showed that version, or the values that the call overwrites; or
// - it was refused once, has read the record since, and those values have not changed in between.
//
// Any other form is sent unless the agent has plainly reworked a text that the form no longer holds, or
// form-reread.js finds a change.

import { failure } from "./failure.js";
import { textsOf } from "./form-changes.js";
import { controlsNamed, heldBy, isSame, isTyped } from "./form-values.js";
import { asText } from "./site.js";

const MAX_READS = 20;
const MAX_SENT_TEXTS = 100;
/** Texts are compared in pieces of this many characters. */
const PIECES = /.{1,8}/gu;
/** Text this long is the field's under whatever key a result has it. */
const DISTINCT_CHARS = 16;
/** After this long, a time that the site puts in a form to catch robots has changed, and a version has not. */
export const CLOCK_TICK_MILLISECONDS = 1100;

const VERSION =
  /\b(v|ver|(row|lock|obj)?version|rev(id|ision)?|etag|changecheck|checksum|concurrency|lock|generation|(last)?(modified|updated|changed)|lastmod|mtime|edittime|basetimestamp|last commit|sha|hash|digest|md5|seq)\b/;
const NOT_A_VERSION =
  /\b(api|app|form|schema|client|plugin|theme|wpcf7|terms|tos|policy|privacy|consent|js|sdk|csrf|xsrf|nonce|(re)?captcha|honeypot|security|session|auth|by)\b/;
const TIME = /\b(date|time|timestamp|stamp|ts)\b/;
/** With a time as its value, such a name says when the record was last written. */
const LAST_WRITE = /\b(last ?(activity|edit|save|change|update|mod|writ)|(activity|edited|saved|touched)\b)/;
/** How a page's text shows a field with a plain value: `[version="3"]`. */
const FIELD_IN_PAGE_TEXT = /\[([\w.@$:[\]-]{1,64})="([^"\\]*)"\]/g;
const EPOCH = /^1\d{9}(\d{3}|\.\d+)?$/;
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ._]\d\d:\d\d:\d\d/;

/** @type {Read[]} The latest successful reads, oldest first. */
export const reads = [];

/** @type {Map<string, {held: Map<string, string[]>, at: number}>} What the form held when an edit was refused. */
const refusals = new Map();

/** @type {string[]} The texts of the agent's latest edits. */
const sentTexts = [];

/**
 * @param {Call} call a read that succeeded
 * @param {Result} result
 */
export function rememberRead(call, result) {
  reads.push({
    tool: call.tool.name,
    arguments: call.values,
    isWhole: !call.cursor && !result.truncated,
    values: Object.values(call.values).map(asText),
    result,
    started: call.started,
    sent: new Map(),
  });
  reads.splice(0, reads.length - MAX_READS);
}

/**
 * Returns the agent's latest read of a record.
 * @param {string[]} record the values that say which record it is
 */
export const latestRead = (record) =>
  record[0] ? reads.findLast(({ values }) => record.every((value) => values.includes(value))) : undefined;

/**
 * Returns what a hidden field looks like. Zero means that nobody has changed the record yet.
 * @param {{name: string, value: string}} field
 * @returns {"version" | "time" | undefined}
 */
export function kindOf({ name, value }) {
  const words = name
    .replace(/.*\[(?=[^\]])/, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();
  if (/^(0?|true|false|\d+\.\d+\.\d+.*)$/i.test(value) || NOT_A_VERSION.test(words)) return undefined;
  if (VERSION.test(words)) return "version";
  if (LAST_WRITE.test(words) && (EPOCH.test(value) || ISO_TIME.test(value))) return "time";
  // A plain date or time in ISO form is more likely a booking's.
  const isTime = EPOCH.test(value) ? TIME.test(words) : ISO_TIME.test(value) && /stamp|\bts\b/.test(words);
  return isTime ? "time" : undefined;
}

/**
 * Returns the values that a form sends without showing them. None, if it adds something.
 * @param {Submission} submission
 * @returns {{name: string, value: string}[]}
 */
export function hiddenFields({ controls, action }) {
  // An empty form adds something, as a comment's does.
  const typed = controls.filter(isTyped);
  if (typed[0] && !heldBy(typed).join("")) return [];
  return [
    ...controls.filter((control) => control.type == "hidden" && !control.matches(":disabled")),
    ...Array.from(action.searchParams, ([name, value]) => ({ name, value })),
  ];
}

/**
 * Returns the hidden fields that may be versions and that would be sent as fetched. None, if the agent gives
 * one.
 * @param {Submission} submission
 * @param {Change[]} entered
 */
function candidates(submission, entered) {
  const found = hiddenFields(submission).filter(kindOf);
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
export function leaves(value, key = "") {
  if (value === null) return [[key, ""]];
  if (typeof value != "object") {
    const text = asText(value);
    const fields = Array.from(text.matchAll(FIELD_IN_PAGE_TEXT), ([, name, held]) => leaves(held, name));
    return [[key, text], ...fields.flat()];
  }
  return Object.entries(value).flatMap(([inner, item]) => leaves(item, Array.isArray(value) ? key : inner));
}

/** @param {string} text */
export const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/**
 * Returns whether a result has a field's value, and no other value under that name.
 * @param {[key: string, text: string][]} shown
 * @param {(string | undefined)[]} names
 * @param {string[]} held
 */
export function shows(shown, names, held) {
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
 * Returns whether an edit reworks the text that the agent read, though someone else has changed it since.
 * @param {Result[]} results the reads of the record, oldest first
 * @param {{name: string, argument?: string, value: unknown, held: string[]}} change
 */
function reworksOldText(results, { name, argument, value, held }) {
  if (typeof value != "string" || held.length != 1 || results.some((result) => result.truncated))
    return false;
  const [present, next] = [held[0], value].map(squeezed);
  const shown = results.map((result) => leaves(result));
  const named = shown.map((texts) => texts.filter(([key]) => key == name || key == argument));
  const latest = named.findLast((texts) => texts[0]);
  if (!present || latest?.length != 1 || sentTexts.includes(present)) return false;
  if (shown.some((texts) => shows(texts, [name, argument], held))) return false;
  const old = squeezed(latest[0][1]);
  // A result and a form may spell the same number or date in different ways.
  if (!/\p{L}{3}/u.test(old)) return false;
  const pieces = old.match(PIECES) ?? [];
  const keepsPresent = next.includes(present) && !old.includes(present);
  return !keepsPresent && pieces.filter((piece) => next.includes(piece)).length * 2 >= pieces.length;
}

/**
 * Returns the fields that the agent changes, with their present values.
 * @param {Control[]} controls
 * @param {Change[]} entered
 */
export function overwrittenFields(controls, entered) {
  return entered
    .map((change) => ({ ...change, named: controlsNamed(controls, change.name) }))
    .filter(({ argument, named }) => argument && named[0])
    .map(({ name, argument, value, named }) => {
      const isFlag = typeof value == "boolean" && named.length == 1 && named[0].type == "checkbox";
      return {
        name,
        argument,
        value,
        isText: isTyped(named[0]),
        held: isFlag ? [named[0].checked + ""] : heldBy(named),
      };
    })
    .filter(({ value, held }) => !isSame(held, textsOf(value)));
}

/**
 * Throws a conflict if the call could undo a change that the agent has not seen.
 * @param {Tool} tool
 * @param {Submission} submission before any change
 * @param {Change[]} entered the changes to the form
 * @param {string[]} record the values that say which record it is
 * @param {string[]} earlierTimes the form's `hiddenTimes` a moment ago
 * @param {string | undefined} undoing an argument that a second read has shown to undo a change
 */
export function refuseUnreadVersion(tool, submission, entered, record, earlierTimes, undoing) {
  const { controls } = submission;
  const versions = candidates(submission, entered).filter(
    (field) => kindOf(field) == "version" || earlierTimes.includes(field.value),
  );
  const overwritten = overwrittenFields(controls, entered);
  if (!overwritten[0]) return;

  const ofRecord = reads.filter(({ values }) => record.every((value) => values.includes(value)));
  const read = ofRecord.at(-1);
  const shown = read ? leaves(read.result) : [];
  const results = record[0] ? ofRecord.map(({ result }) => result) : [];
  const stale = versions.length
    ? undefined
    : (undoing ?? overwritten.find((each) => each.isText && reworksOldText(results, each))?.argument);
  const isUnread =
    versions[0] &&
    !versions.some(({ name, value }) => shows(shown, [name], [value])) &&
    !overwritten.every(({ name, argument, held }) => shows(shown, [name, argument], held));
  const key = JSON.stringify([tool.name, record]);
  const names = overwritten.map(({ name }) => name);
  if ((stale || isUnread) && !wasReadSinceRefusal(key, controls, names, read?.started)) {
    const advice = "Read it again with a tool, make your change to what you get, and call again.";
    throw failure(
      "conflict",
      stale
        ? `This has changed since you read it, so your ${stale} could undo someone's change. ${advice}`
        : `Someone may have changed this since you read it: the form has a version, ${versions[0].name}. ` +
            `${advice} If no tool reads it, the site's owner must make ${versions[0].name} an argument.`,
    );
  }
  sentTexts.push(...overwritten.flatMap(({ value }) => (typeof value == "string" ? squeezed(value) : [])));
  sentTexts.splice(0, sentTexts.length - MAX_SENT_TEXTS);
}

/**
 * Returns whether an edit of the record was refused before its latest read, and the fields are as they were
 * then. If they are not, notes the form's values for the next attempt.
 * @param {string} key the tool and the record
 * @param {Control[]} controls
 * @param {string[]} names the fields that the call overwrites
 * @param {number} readAt
 */
function wasReadSinceRefusal(key, controls, names, readAt = 0) {
  const held = new Map(controls.map(({ name }) => [name, heldBy(controlsNamed(controls, name))]));
  const earlier = refusals.get(key);
  if (earlier && names.every((name) => isSame(earlier.held.get(name) ?? [], held.get(name) ?? []))) {
    return readAt >= earlier.at;
  }
  refusals.set(key, { held, at: Date.now() });
  return false;
}
