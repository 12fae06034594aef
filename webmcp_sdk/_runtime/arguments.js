// Checks an agent's arguments, since the browser does not, and converts those that have only one reading.

import { brokenConstraint } from "./constraints.js";
import { invalid } from "./failure.js";
import { isObject } from "./site.js";

/** The server has the same limit, but would have to receive the request first. */
const MAX_BYTES = 256_000;

const json = JSON.stringify;

/**
 * @param {Tool} tool
 * @returns {Values}
 */
export const defaultsOf = (tool) =>
  Object.fromEntries(
    Object.entries(tool.inputSchema.properties).flatMap(([name, schema]) =>
      "default" in schema ? [[name, structuredClone(schema.default)]] : [],
    ),
  );

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {Values} fromPage
 * @returns {Values}
 */
export function readArguments(call, input, fromPage) {
  if (!isObject(input)) throw invalid("The arguments must be an object.");
  if (new Blob([json(input)]).size > MAX_BYTES) throw invalid(`The arguments exceed ${MAX_BYTES} bytes.`);

  const tool = call.tool;
  /** @type {Problem[]} */
  const problems = [];
  const given = { ...input };
  for (const [name, value] of Object.entries(given)) {
    // A URL or a form cannot carry null, so there it means "left out".
    if (value === undefined || (value === null && ["query", "form"].includes(tool.places?.[name] ?? ""))) {
      delete given[name];
    }
    if (value != null && Object.hasOwn(fromPage, name) && value + "" != fromPage[name]) {
      problems.push({ path: [name], text: `this page sets it to ${json(fromPage[name])}` });
    }
  }
  // A person can leave a form's number or choice empty, whatever its type.
  const blanks = (tool.blankable ?? []).filter((name) => given[name] === "");
  for (const name of blanks) delete given[name];
  const values = read(tool.inputSchema, { ...given, ...fromPage }, [], problems, tool);
  for (const name of blanks) values[name] = "";
  if (!problems.length) return values;

  for (const { path, isUnknown } of problems) {
    (isUnknown && !path[1] ? call.unknown : call.invalid).push(path[0] + "");
    if (!Object.hasOwn({ ...given, ...fromPage }, path[0])) call.missing.push(path[0] + "");
  }
  const sentences = problems.slice(0, 8).map(({ path, text }) => `${path.join(".").slice(0, 99)}: ${text}`);
  throw invalid(sentences.join("; ") + ".");
}

/**
 * Returns the value as the schema wants it, and adds what is wrong with it to `problems`.
 * @param {Schema} schema
 * @param {any} value
 * @param {Problem["path"]} path
 * @param {Problem[]} problems
 * @param {Tool} tool
 * @returns {any}
 */
function read(schema, value, path, problems, tool) {
  const { type, anyOf, properties, additionalProperties, required = [] } = schema;
  /** @type {unknown[]} */
  let readings = [value];

  if (anyOf) {
    const arms = /** @type {Schema[]} */ (anyOf).map((arm) => {
      /** @type {Problem[]} */
      const own = [];
      return { reading: read(arm, value, path, own, tool), problems: own };
    });
    const fitting = new Map(
      arms.flatMap((arm) => (arm.problems[0] ? [] : [[json(arm.reading), arm.reading]])),
    );
    readings = fitting.has(json(value)) ? [value] : [...fitting.values()];
    // An arm of the right type, with mistakes inside it, explains more than the list of arms does.
    const [closest] = arms
      .map((arm) => arm.problems)
      .filter((own) => own[0]?.path.length > path.length)
      .sort((one, other) => one.length - other.length);
    if (!fitting.size && closest) return void problems.push(...closest.slice(0, 8));
  } else if (schema.enum) {
    /** @param {unknown} choice */
    const fold = (choice) => (typeof choice == "object" ? json(choice) : (choice + "").toLowerCase());
    readings = schema.enum.includes(value)
      ? readings
      : schema.enum.filter((/** @type {unknown} */ choice) => fold(choice) == fold(value));
  } else if (type == "array") {
    readings = listReadings(value).map((list) =>
      list.map((item, index) =>
        read(schema.prefixItems?.[index] ?? schema.items ?? {}, item, [...path, index], problems, tool),
      ),
    );
  } else if (type == "object" && isObject(value)) {
    const names = Object.keys(properties ?? {});
    const entries = Object.entries(value).flatMap(([name, inner]) => {
      const known = names.includes(name) ? properties[name] : (additionalProperties ?? !properties);
      if (!known) problems.push({ path: [...path, name], text: suggest(name, names), isUnknown: true });
      const before = problems.length;
      const reading = read(known || {}, inner, [...path, name], problems, tool);
      // Models write null for what they leave out. It counts as a value only where the schema takes it.
      const isLeftOut =
        inner === null && names.includes(name) && !required.includes(name) && problems.splice(before)[0];
      return isLeftOut ? [] : [[name, reading]];
    });
    for (const name of required) {
      if (!Object.hasOwn(value, name)) {
        problems.push({
          path: [...path, name],
          text: "required, and takes " + describe(properties?.[name] ?? {}),
        });
      }
    }
    readings = [Object.fromEntries(entries)];
  } else if (
    type == "string" &&
    schema.contentMediaType == "application/json" &&
    value &&
    typeof value == "object"
  ) {
    // A result gives such a field as data, and its form takes it as text.
    readings = [json(value)];
  } else if (type) {
    readings = scalarReadings(type, value, tool);
  }

  // An app's endpoint checks its own bounds and patterns. Client tools and the proxy's have nobody else to do it.
  const checksBounds = tool.client || tool.checksBounds;
  const text =
    readings.length != 1
      ? "takes " + describe(schema)
      : checksBounds && brokenConstraint(schema, readings[0], tool);
  if (text) problems.push({ path, text });
  return readings[0];
}

/**
 * Returns the list that a value stands for, if any. One value is a list of it, unless it is text that spells
 * a list, an object or nothing.
 * @param {any} value
 * @returns {unknown[][]}
 */
function listReadings(value) {
  if (typeof value != "string") return value === null ? [] : [[value].flat()];
  if (!/^([[{].*[\]}]|null|None|)$/s.test(value.trim())) return [[value]];
  try {
    return [JSON.parse(value)].filter(Array.isArray);
  } catch {
    return [];
  }
}

/**
 * @param {string} type
 * @param {any} value
 * @param {Tool} tool
 */
function scalarReadings(type, value, tool) {
  const kind = value === null ? "null" : typeof value;
  // A larger number has lost digits before it got here.
  const exact = kind == "number" && Math.abs(value) < 2 ** 53;
  if (kind == type && type != "object") return [value];
  if (type == "string") return exact ? [value + ""] : [];
  if (type == "boolean") return kind == "string" && /^(true|false)$/i.test(value) ? [/t/i.test(value)] : [];
  if (type == "integer" && exact) return value % 1 ? [] : [value];
  if (kind != "string" || !/^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)) return [];
  if (type == "number" || (type == "integer" && Number.isSafeInteger(+value))) return [+value];
  // Results give such integers as digits, and they go back exactly as they came.
  return type == "integer" && !value.includes(".") ? [(tool.method && JSON.rawJSON?.(value)) || value] : [];
}

/**
 * Says what a schema takes, as in "an integer or null".
 * @param {Schema} schema
 * @returns {string}
 */
function describe(schema) {
  if (schema.anyOf) return schema.anyOf.map(describe).join(" or ");
  if (schema.enum) {
    const choices = schema.enum.slice(0, 30).map((/** @type {unknown} */ choice) => json(choice));
    return "one of " + choices.join(", ");
  }
  const type = schema.type ?? "value";
  if (type == "null") return type;
  return (/^[aio]/.test(type) ? "an " : "a ") + type;
}

/**
 * Returns the name that shares the most pairs of letters with the wrong one, or else all of them.
 * @param {string} wrong
 * @param {string[]} names
 */
function suggest(wrong, names) {
  const padded = ` ${wrong.slice(0, 64).toLowerCase()} `;
  /** @param {string} name */
  const likeness = (name) =>
    [...padded].filter((_, at) => at && ` ${name.toLowerCase()} `.includes(padded.slice(at - 1, at + 1)))
      .length /
    (name.length + padded.length);
  const [nearest] = [...names].sort((one, other) => likeness(other) - likeness(one));
  return nearest && likeness(nearest) > 0.11
    ? `unknown (did you mean ${nearest}?)`
    : `unknown (the valid names are: ${names.join(", ") || "none"})`;
}
