// Keeps an edit from undoing someone's change where no name shows that the form has a version.
//
// Any hidden value may be a version. So if the agent's read did not show the values that an edit overwrites, that
// read runs again, and the two results show what has changed since.

import { textsOf } from "./form-changes.js";
import { hiddenFields, kindOf, leaves, overwrittenFields, reads, shows, squeezed } from "./form-version.js";

const TOKEN = /csrf|xsrf|nonce|authenticity|verification/i;
const WORD = /[\p{L}\p{N}]+/gu;

/** @typedef {ReturnType<typeof overwrittenFields>[number]} Overwritten */

/** An edit, and the read that it is based on. */
export class EditOfRead {
  /**
   * @param {Submission} submission before any change
   * @param {Change[]} entered
   * @param {string[]} record the values that say which record it is
   */
  constructor(submission, entered, record) {
    this.hidden = hiddenFields(submission);
    const held = this.hidden.map(({ value }) => value);
    this.possibleVersions = this.hidden
      .filter(({ name, value }) => value && !TOKEN.test(name) && !record.includes(value))
      .map(({ value }) => value);
    this.read = reads.findLast(({ values }) =>
      record[0] ? record.every((one) => values.includes(one)) : values.every((one) => held.includes(one)),
    );
    this.before = leaves(this.read?.result ?? {});
    this.unseen = overwrittenFields(submission.controls, entered).filter(
      (field) => !shows(this.before, [field.name, field.argument], field.held) && !this.isOwn(field),
    );
  }

  /** Returns whether only a second read can show that the edit is safe. */
  isUnsure() {
    const hasNamedVersion = this.hidden.some((field) => kindOf(field) == "version");
    return !!(this.read?.isWhole && !hasNamedVersion && this.possibleVersions[0] && this.unseen[0]);
  }

  /**
   * Returns an argument that would undo a change, if there is one.
   * @param {Result} present what the read gives now
   */
  undoingArgument(present) {
    const after = leaves(present);
    const hasNewVersion =
      !this.read?.sent.size &&
      after.some(([key, text]) => {
        const earlier = textsUnder(this.before, [key]);
        return this.possibleVersions.includes(text) && earlier.length && !earlier.includes(text);
      });
    return this.unseen.find((field) => hasNewVersion || undoes(field, this.before, after))?.argument;
  }

  /**
   * Returns whether the agent itself gave a field its value. A site may spell a number or a choice otherwise.
   * @param {Overwritten} field
   */
  isOwn({ name, isText, held }) {
    if (!this.read?.sent.has(name)) return false;
    const [sent, text] = [textsOf(this.read.sent.get(name)), held].map((texts) => squeezed(texts.join(" ")));
    return !isText || !/\p{L}{3}/u.test(text) || sent == text;
  }
}

/** @type {(shown: [string, string][], keys: (string | undefined)[]) => string[]} */
const textsUnder = (shown, keys) =>
  shown.filter(([key]) => keys.includes(key)).map(([, text]) => squeezed(text));

/**
 * Returns whether a field differs between two results. If they do not name it, returns whether its new value
 * drops a word that has been added, or brings back one that has been removed.
 * @param {Overwritten} field
 * @param {[key: string, text: string][]} before
 * @param {[key: string, text: string][]} after
 */
function undoes({ name, argument, value, held, isText }, before, after) {
  const [was, is] = [before, after].map((shown) => textsUnder(shown, [name, argument]));
  // A whole page is under the key `text`, which may be a field's name too.
  const isNamed = was.length == 1 && is.length == 1 && (!isText || is[0] == squeezed(held.join(" ")));
  if (isNamed) return was[0] != is[0];
  const [earlier, present] = [before, after].map((shown) => shown.map(([, text]) => text));
  const byOthers = addedWords(earlier, present);
  return [...addedWords(held, textsOf(value))].some(([word, count]) => count * (byOthers.get(word) ?? 0) < 0);
}

/**
 * Returns how much more often each word is in the new texts than in the old.
 * @param {string[]} old
 * @param {string[]} next
 */
function addedWords(old, next) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const word of old.join(" ").match(WORD) ?? []) counts.set(word, (counts.get(word) ?? 0) - 1);
  for (const word of next.join(" ").match(WORD) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
