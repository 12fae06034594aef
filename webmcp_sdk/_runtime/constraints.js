// A schema's bounds and patterns, for client tools and the proxy's.

/**
 * @param {Schema} schema
 * @param {any} value
 * @param {Tool} tool
 * @returns {string | undefined} what the value must be, if it is not
 */
export function brokenConstraint(schema, value, tool) {
  if (value?.rawJSON) value = Number(value.rawJSON);
  const rule = rulesFor(value, tool).find(
    ([keyword, holds]) => schema[keyword] != null && !holds(schema[keyword]),
  );
  if (!rule) return;
  const [keyword, , wording] = rule;
  return "must " + wording.replace("#", () => schema[keyword]);
}

/**
 * Returns the keywords that apply to a value of this type. In a wording, `#` stands for the bound.
 * @param {any} value
 * @param {Tool} tool
 * @returns {[keyword: string, holds: (bound: any) => boolean, wording: string][]}
 */
function rulesFor(value, tool) {
  if (typeof value == "number") {
    return [
      ["minimum", (bound) => value >= bound, "be at least #"],
      ["maximum", (bound) => value <= bound, "be at most #"],
      ["exclusiveMinimum", (bound) => value > bound, "be above #"],
      ["exclusiveMaximum", (bound) => value < bound, "be below #"],
      [
        "multipleOf",
        (step) => Math.abs(value / step - Math.round(value / step)) < 1e-9,
        "be a multiple of #",
      ],
    ];
  }
  if (typeof value == "string") {
    return [
      ["minLength", (bound) => [...value].length >= bound, "have at least # characters"],
      ["maxLength", (bound) => [...value].length <= bound, "have at most # characters"],
      ["pattern", (pattern) => matches(pattern, value, tool), "match #"],
    ];
  }
  if (Array.isArray(value)) {
    const allDiffer = () => new Set(value.map((item) => JSON.stringify(item))).size == value.length;
    return [
      ["minItems", (bound) => value.length >= bound, "have at least # items"],
      ["maxItems", (bound) => value.length <= bound, "have at most # items"],
      ["uniqueItems", (unique) => !unique || allDiffer(), "not repeat an item"],
    ];
  }
  return [];
}

/**
 * @param {string} pattern
 * @param {string} text
 * @param {Tool} tool
 */
function matches(pattern, text, tool) {
  // Python allows escapes that the Unicode mode refuses.
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(pattern, flags).test(text);
    } catch {}
  }
  // A pattern in another language's dialect was copied from the endpoint, which checks it.
  return !tool.client;
}
