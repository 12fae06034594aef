// Lets the agent read on where a result was cut, and keeps it from writing back only the part that it read.
//
// Until the agent has read to the end, localStorage holds a few short hashes of that part, and none of its
// text. `ToolClient` has the same rules, in _toolkit/testing/cut_results.py.

import { failure, invalid } from "./failure.js";
import { fnv1a } from "./fnv.js";
import { offerArgument } from "./registry.js";
import { isObject } from "./site.js";
import { storedList } from "./stored-list.js";

const KEPT_MILLISECONDS = 24 * 3600_000;
const MAX_KEPT = 50;
const SAMPLES = 16;
const SAMPLE_CHARS = 24;
/** A text this long is hardly ever written but to replace another. */
const LONG_TEXT_CHARS = 500;

/**
 * @typedef {object} CutValue
 * @property {number} read a hash of the read that gave it
 * @property {string} tool
 * @property {Record<string, number>} record a hash of each of that read's arguments
 * @property {number[]} samples hashes of passages from all over the value
 * @property {number} length
 * @property {boolean} isText
 * @property {boolean} isFinished the agent has read the rest
 * @property {number} time
 */

/** @type {ReturnType<typeof storedList<CutValue>>} */
const remembered = storedList("cut");

/** @param {Tool} tool */
export const cursorName = (tool) =>
  Object.hasOwn(tool.inputSchema.properties, "continue_from") ? "webmcp_continue_from" : "continue_from";

/**
 * Moves the cursor from a read's arguments to the call.
 * @param {Call} call
 * @param {unknown} input
 */
export function takeCursor(call, input) {
  if (!isObject(input) || !call.tool.annotations.readOnlyHint) return input;
  const name = cursorName(call.tool);
  const { [name]: cursor, ...others } = input;
  if (cursor != null && cursor !== "") {
    call.cursor = cursor + "";
    if (!/^[\da-f-]{1,400}$/.test(call.cursor))
      throw invalid(`${name}: takes the value that \`truncated\` gave.`);
  }
  return others;
}

/**
 * Notes what a successful read left out, or that it gave the last part.
 * @param {Call} call
 * @param {Result} result
 */
export function noteCutValues({ tool, values, cursor, cutPaths }, result) {
  if (!cursor && !cutPaths) return;
  offerArgument(tool.name, cursorName(tool), {
    type: "string",
    description: "From `truncated`, to read on.",
  });
  const record = hashedArguments(tool, values);
  const read = fnv1a(JSON.stringify([tool.name, record]));
  const known = load();
  if (cursor) {
    for (const value of known) value.isFinished ||= value.read == read && !result.truncated;
    return save(known);
  }
  const added = (cutPaths ?? []).flatMap((path) => {
    const value = path.reduce((outer, key) => outer?.[key], /** @type {any} */ (result));
    const text = plainText(value);
    if (text.length < SAMPLE_CHARS) return [];
    const step = (text.length - SAMPLE_CHARS) / (SAMPLES - 1);
    const samples = Array.from({ length: SAMPLES }, (_, index) =>
      passageHash(text, Math.floor(index * step)),
    );
    const isFinished = known.some(
      (old) => old.read == read && old.isFinished && old.samples + "" == samples + "",
    );
    const isText = typeof value == "string";
    return [
      { read, tool: tool.name, record, samples, length: text.length, isText, isFinished, time: Date.now() },
    ];
  });
  save([...known.filter((old) => old.read != read), ...added]);
}

/**
 * Throws a failure if an argument of a write comes from a value whose end the agent has not read.
 * @param {Call} call
 */
export function refuseCutValues({ tool, values, invalid: invalidNames }) {
  const unfinished = load().filter((value) => !value.isFinished);
  if (!unfinished[0]) return;
  const record = hashedArguments(tool, values);
  for (const [name, value] of Object.entries(values)) {
    const text = plainText(value);
    const candidates = unfinished.filter((cut) => text.length >= cut.length / 8);
    if (!candidates[0]) continue;
    const passages = new Set(Array.from({ length: text.length }, (_, at) => passageHash(text, at)));
    const source = candidates.find((cut) => {
      const isCopy = cut.samples.filter((sample) => passages.has(sample)).length >= 2;
      // A translation shares no passage with its original.
      const isSameRecord = Object.entries(cut.record).every(([key, own]) => (record[key] ?? own) == own);
      const isAsLong = cut.isText && text.length >= Math.max(cut.length / 2, LONG_TEXT_CHARS);
      return isCopy || (isSameRecord && isAsLong);
    });
    if (source) {
      invalidNames.push(name);
      throw failure(
        "invalid_arguments",
        `${name}: ${source.tool} gave only the start of this, so saving it would delete the end. ` +
          `Read the rest, as \`truncated\` in that result says, and then send all of it.`,
      );
    }
  }
}

/**
 * Returns the texts and numbers in a value, without white space, which an editor may change.
 * @type {(value: unknown) => string}
 */
const plainText = (value) =>
  typeof value == "object"
    ? Object.values(value ?? {})
        .map(plainText)
        .join("")
    : String(value ?? "").replace(/\s+/g, "");

/**
 * Returns a short hash of each argument that is no secret. Twelve bits tell records apart, and give no value
 * away.
 * @param {Tool} tool
 * @param {Values} values
 */
const hashedArguments = (tool, values) =>
  Object.fromEntries(
    Object.keys(values)
      .filter((name) => !tool.sensitive?.includes(name))
      .sort()
      .map((name) => [name, fnv1a(plainText(values[name])) >>> 20]),
  );

/** @type {(text: string, at: number) => number} */
const passageHash = (text, at) => fnv1a(text.slice(at, at + SAMPLE_CHARS));

const load = () => remembered.load().filter((value) => Date.now() - value.time < KEPT_MILLISECONDS);

/** @param {CutValue[]} values */
const save = (values) => remembered.save(values.slice(-MAX_KEPT));
