// Turns a call's arguments into the fields that they set: defaults, nested values and lists of rows.

import { invalid } from "./failure.js";
import { withCrLf } from "./form-encoding.js";
import { formatted, typedText } from "./form-formats.js";
import { isObject } from "./site.js";

/** @type {(value: any) => boolean} A large integer is an object too, which holds its digits. */
const isRecord = (value) => isObject(value) && !JSON.isRawJSON?.(value);

/** @type {(value: any) => boolean} */
const isNested = (value) =>
  isRecord(value) || (Array.isArray(value) && value.some((item) => isRecord(item) || Array.isArray(item)));

/**
 * Returns where the tool's form fields go.
 * @param {Tool} tool
 * @returns {Place}
 */
export const fieldsPlace = (tool) =>
  tool.method == "GET" || tool.send == "query" ? "query" : tool.send == "json" ? "json" : "form";

/**
 * @param {Tool} tool
 * @param {string} argument
 */
export const wireName = (tool, argument) =>
  tool.renamed && Object.hasOwn(tool.renamed, argument) ? tool.renamed[argument] : argument;

/**
 * Returns whether the page's script adds an argument's field to the form.
 * @param {Tool} tool
 * @param {string} argument
 */
export const isScripted = (tool, argument) => !!tool.scriptedFields?.includes(wireName(tool, argument));

/**
 * Returns what a record holds for an argument, which may be named `constructor`.
 * @template T
 * @param {Record<string, T> | undefined} record
 * @param {string} name
 */
export const own = (record, name) => (record && Object.hasOwn(record, name) ? record[name] : undefined);

/**
 * Returns the call's values and the tool's fixed ones. They are in the schema's order, so a repeat has the
 * same bytes.
 * @param {Tool} tool
 * @param {Values} values
 * @returns {Change[]}
 */
export function changesOf(tool, values) {
  /** @type {Change[]} */
  const changes = [];
  for (const [argument, schema] of Object.entries(tool.inputSchema.properties)) {
    let value = own(values, argument);
    if (tool.defaults?.includes(argument)) value = withDefaults(value, /** @type {Schema} */ (schema));
    if (value === undefined) continue;
    changes.push({
      place: tool.places?.[argument],
      name: wireName(tool, argument),
      value: formatted(value, own(tool.formats, argument), argument),
      argument,
      needsNoControl:
        isScripted(tool, argument) ||
        tool.inAddress?.includes(argument) ||
        tool.formPage?.includes(`{${argument}}`),
    });
  }
  for (const [place, name, value] of tool.fixed ?? [])
    changes.push({ place, name, value, needsNoControl: true });
  return changes;
}

/**
 * @param {any} value
 * @param {Schema} schema
 * @returns {any}
 */
function withDefaults(value, schema) {
  if (value === undefined) return schema.default ?? undefined;
  if (Array.isArray(value) && schema.items) return value.map((item) => withDefaults(item, schema.items));
  if (!isRecord(value)) return value;
  const filled = Object.entries(schema.properties ?? {})
    .map(([name, inner]) => [name, withDefaults(own(value, name), inner)])
    .filter(([, inner]) => inner !== undefined);
  return { ...value, ...Object.fromEntries(filled) };
}

/**
 * Splits a change into one for each of the form's fields.
 * @param {Tool} tool
 * @param {Change} change
 * @param {Control[]} controls the form's, or none if there is no form
 * @returns {Change[]}
 */
export function splitChange(tool, change, controls) {
  const rows = change.argument && own(tool.rows, change.argument);
  if (rows) return rows.key ? editRows(change, rows, controls) : replaceRows(change, rows, controls);
  return splitNested(change, new Set(controls.map(({ name }) => name)));
}

/**
 * Splits a nested value into fields. Nested values go as PHP and Rails read them: `customer[name]`,
 * `customer[tags][]`, `lines[0][count]`.
 * @param {Change} change
 * @param {Set<string>} names of the form's controls
 * @returns {Change[]}
 */
function splitNested(change, names, isInner = false) {
  const { name, value } = change;
  if (names.has(name)) return [change];
  if (!isNested(value)) {
    const hasBrackets = names.has(name + "[]") || (isInner && Array.isArray(value));
    return [hasBrackets ? { ...change, name: name + "[]" } : change];
  }
  // A row that the form lacks is a new one.
  const isNewRow = (/** @type {string} */ row) =>
    Array.isArray(value) && ![...names].some((other) => other.startsWith(row));
  return Object.entries(value).flatMap(([key, inner]) => {
    const part = `${name}[${key}]`;
    const needsNoControl = change.needsNoControl || isNewRow(part);
    return inner === null
      ? []
      : splitNested({ ...change, name: part, value: inner, needsNoControl }, names, true);
  });
}

/** @type {(rows: Rows, index: number, field: string) => string} */
const cellName = (rows, index, field) =>
  rows.name.replace("{index}", index + "").replace("{field}", () => field);

/**
 * Returns the number of the row that a control belongs to, or NaN.
 * @param {Rows} rows
 * @param {string} name
 */
export function rowIndex(rows, name) {
  const [before, after] = rows.name.split("{index}");
  const [, digits, rest] = (name.startsWith(before) && /^(\d+)(.*)/s.exec(name.slice(before.length))) || [];
  return digits && (after ? rest.startsWith(after.split("{field}")[0]) : !rest) ? +digits : NaN;
}

/**
 * @param {Change} change
 * @param {Rows} rows
 * @param {number} index
 * @param {any} item
 * @param {Control[]} controls
 * @returns {Change[]}
 */
function rowChanges(change, rows, index, item, controls) {
  const isNew = !controls.some(({ name }) => rowIndex(rows, name) == index);
  return (isRecord(item) ? Object.entries(item) : [["", item]])
    .filter(([, value]) => value !== null)
    .map(([field, value]) => ({
      ...change,
      name: cellName(rows, index, field),
      value: formatted(value, own(rows.formats, field), `${change.argument}.${field}`),
      needsNoControl: isNew,
    }));
}

/** @type {(change: Change, name: string | undefined, count: number) => Change[]} */
const counter = ({ place }, name, count) =>
  name ? [{ place, name, value: count, needsNoControl: true }] : [];

/**
 * Puts the items in the place of the form's rows. Rows beyond them are taken out of the form.
 * @param {Change} change
 * @param {Rows} rows
 * @param {Control[]} controls
 */
function replaceRows(change, rows, controls) {
  /** @type {any[]} */
  const items = change.value;
  const present = [...new Set(controls.map(({ name }) => rowIndex(rows, name)))].filter(
    (index) => index >= 0,
  );
  const next = Math.max(-1, ...present) + 1;
  const indexes = items.map((_, at) => present[at] ?? next + at - present.length);
  for (const control of controls) {
    if (present.slice(items.length).includes(rowIndex(rows, control.name))) control.disabled = true;
  }
  return [
    ...items.flatMap((item, at) => rowChanges(change, rows, indexes[at], item, controls)),
    ...counter(change, rows.count, items.length),
  ];
}

/**
 * Applies the items to the form's rows. An item with a key edits the row that has that key. An item without
 * one is a new row.
 * @param {Change} change
 * @param {Rows} rows
 * @param {Control[]} controls
 */
function editRows(change, rows, controls) {
  const key = /** @type {string} */ (rows.key);
  /** @param {string | undefined} name */
  const valueOf = (name) => controls.find((control) => control.name == name)?.value;
  /** @type {any[]} */
  const items = change.value;
  const edited = items.filter((item) => (item[key] ?? "") !== "");
  const added = items.filter((item) => !edited.includes(item));
  const saved = controls[0] ? +(valueOf(rows.saved) ?? 0) : edited.length;

  const edits = edited.flatMap((item, at) => {
    if (!controls[0]) return rowChanges(change, rows, at, item, controls);
    const { [key]: id, ...fields } = item;
    const index = [...Array(saved).keys()].find((row) => valueOf(cellName(rows, row, key)) == typedText(id));
    if (index == null)
      throw invalid(`${change.argument}: the form has no row whose ${key} is ${typedText(id)}.`);
    return rowChanges(change, rows, index, fields, controls);
  });
  return [
    ...edits,
    ...added.flatMap((item, at) => rowChanges(change, rows, saved + at, item, controls)),
    ...counter(change, rows.count, Math.max(+(valueOf(rows.count) ?? 0), saved + added.length)),
    ...(controls[0] ? [] : counter(change, rows.saved, saved)),
  ];
}

/**
 * Returns what a form sends for a value, where no control says more. A boolean is a checkbox.
 * @param {unknown} value
 * @returns {string[]}
 */
export function textsWithoutControl(value) {
  if (typeof value == "boolean") return value ? ["on"] : [];
  return textsOf(value).map(withCrLf);
}

/** @param {unknown} value */
export const textsOf = (value) =>
  [value]
    .flat()
    .filter((item) => item !== null)
    .map(typedText);

/**
 * Throws unless the call gives all of the form. It is for a form whose present values cannot be fetched.
 * @param {Tool} tool
 * @param {Values} values
 * @param {Result} reason why they cannot
 */
export function requireWholeForm(tool, values, reason) {
  const missing = Object.entries(tool.inputSchema.properties)
    .filter(([name]) => tool.places?.[name] == "form" && !Object.hasOwn(values, name))
    .map(([name]) => name);
  const unknown = tool.startsEmpty ? [] : (tool.hidden ?? []);
  if (!missing[0] && !unknown[0]) return;
  if (reason.code != "rejected") throw reason;
  const problem = "The form's present values could not be fetched";
  if (unknown[0]) {
    const advice = "The site's owner can set form_page, or give it in fixed.";
    throw { ...reason, error: `${problem}, so its field ${unknown[0]} would be saved empty. ${advice}` };
  }
  throw invalid(`${problem}, so give every field, with "" for an empty one. Missing: ${missing.join(", ")}.`);
}

/**
 * Throws if an item edits a row in part. With no form to start from, the rest of the row would be saved empty.
 * @param {Tool} tool
 * @param {Values} values
 */
export function requireWholeRows(tool, values) {
  for (const [argument, { key }] of Object.entries(tool.rows ?? {})) {
    const fields = Object.keys(tool.inputSchema.properties[argument].items?.properties ?? {});
    for (const item of own(values, argument) ?? []) {
      const missing = key && item[key] ? fields.filter((field) => !Object.hasOwn(item, field)) : [];
      if (missing[0])
        throw invalid(`${argument}: give every field of a row. Missing: ${missing.join(", ")}.`);
    }
  }
}
