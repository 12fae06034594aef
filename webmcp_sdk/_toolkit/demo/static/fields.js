// @ts-check
// Form fields for a tool's arguments. Nothing is validated here: the point is to see what the tool says.

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {string} [format]
 * @property {unknown} [default]
 * @property {unknown[]} [enum]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} name
 * @param {Schema} declared
 * @param {boolean} required
 * @returns {{label: HTMLElement, read: () => unknown}} `read` gives undefined for a field left empty.
 */
export function field(name, declared, required) {
  const schema = withoutNull(declared);
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  const control = choices ? select(choices) : input(name, schema);
  control.name = name;
  const kind = [schema.format ?? schema.type, required && "required"].filter(Boolean).join(", ");
  const label = element(
    "label",
    {},
    element("span", {}, element("code", {}, name), " ", element("span", { className: "soft" }, kind)),
    control,
    element("span", { className: "soft" }, schema.description ?? ""),
  );
  const read = () => {
    if (control.value === "") return undefined;
    return schema.type === "string" && !choices ? control.value : parsed(control.value);
  };
  return { label, read };
}

/** @param {Schema} schema @returns {Schema} */
function withoutNull(schema) {
  const arms = schema.anyOf?.filter((arm) => arm.type !== "null");
  if (arms?.length === 1) return { ...arms[0], ...schema };
  return Array.isArray(schema.type)
    ? { ...schema, type: schema.type.find((type) => type !== "null") }
    : schema;
}

/** @param {unknown[]} choices */
function select(choices) {
  const options = choices.map((choice) => new Option(String(choice), JSON.stringify(choice)));
  return element("select", {}, new Option(""), ...options);
}

/** @param {string} name @param {Schema} schema */
function input(name, schema) {
  if (schema.type === "array" || schema.type === "object") {
    return element("textarea", { rows: 3, placeholder: `JSON, such as ${JSON.stringify(outline(schema))}` });
  }
  const secret = schema.format === "password" || name.includes("password");
  return element("input", { type: secret ? "password" : "text", placeholder: String(schema.default ?? "") });
}

/** The shape of a value, as a hint. @param {Schema} declared @returns {unknown} */
function outline(declared) {
  const { type, items = {}, properties = {}, enum: choices } = withoutNull(declared);
  if (choices) return choices[0];
  if (type === "array") return [outline(items)];
  if (type === "object") {
    return Object.fromEntries(Object.entries(properties).map(([name, schema]) => [name, outline(schema)]));
  }
  return type === "boolean" ? true : type === "integer" || type === "number" ? 1 : "…";
}

/** Text that is not JSON goes to the tool as it is. @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
