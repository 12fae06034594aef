// A schema's bounds and patterns, for client tools.

/**
 * @param {Schema} schema
 * @param {any} value
 * @returns {string | undefined} what the value must be, if it is not
 */
export function brokenConstraint(schema, value) {
  /** @type {[keyword: string, holds: (bound: any) => boolean, wording: string][]} */
  const rules =
    typeof value == "number"
      ? [
          ["minimum", (bound) => value >= bound, "be at least #"],
          ["maximum", (bound) => value <= bound, "be at most #"],
          ["exclusiveMinimum", (bound) => value > bound, "be above #"],
          ["exclusiveMaximum", (bound) => value < bound, "be below #"],
          [
            "multipleOf",
            (step) => Math.abs(value / step - Math.round(value / step)) < 1e-9,
            "be a multiple of #",
          ],
        ]
      : typeof value == "string"
        ? [
            ["minLength", (bound) => [...value].length >= bound, "have at least # characters"],
            ["maxLength", (bound) => [...value].length <= bound, "have at most # characters"],
            ["pattern", (pattern) => matches(pattern, value), "match #"],
          ]
        : Array.isArray(value)
          ? [
              ["minItems", (bound) => value.length >= bound, "have at least # items"],
              ["maxItems", (bound) => value.length <= bound, "have at most # items"],
              [
                "uniqueItems",
                (unique) =>
                  !unique || new Set(value.map((item) => JSON.stringify(item))).size == value.length,
                "not repeat an item",
              ],
            ]
          : [];
  const rule = rules.find(([keyword, holds]) => schema[keyword] != null && !holds(schema[keyword]));
  return rule && "must " + rule[2].replace("#", () => schema[rule[0]]);
}

/**
 * @param {string} pattern
 * @param {string} text
 */
function matches(pattern, text) {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    return new RegExp(pattern).test(text); // Python allows escapes that the Unicode mode refuses
  }
}
