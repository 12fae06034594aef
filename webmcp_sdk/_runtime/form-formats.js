// Writes an agent's numbers and ISO dates as a person would type them.

import { invalid } from "./failure.js";
import { asText } from "./site.js";

const ISO_MOMENT =
  /^(?:(?<Y>\d{4})-(?<m>\d\d)-(?<d>\d\d))?(?:(?:^|[T ])(?<H>\d\d):(?<M>\d\d)(?::(?<S>\d\d)(?:\.(?<f>\d+))?)?(?<z>Z|[+-]\d\d:?\d\d)?)?$/;
const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

/**
 * Returns a value as text. A number has no exponent, which most sites would not read.
 * @param {unknown} value
 */
export const typedText = (value) =>
  typeof value == "number" && /e/.test(value + "")
    ? value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 })
    : asText(value);

/**
 * Applies a field's format to a value, or to each item of a list.
 * @param {any} value
 * @param {Format | undefined} format
 * @param {string} argument its name, for errors
 * @returns {any}
 */
export function formatted(value, format, argument) {
  if (!format) return value;
  if (Array.isArray(value)) return value.map((item) => formatted(item, format, argument));
  if (typeof value == "boolean" && format.false != null) return value ? "true" : format.false;
  const isNumber = typeof value == "number" || JSON.isRawJSON?.(value);
  if (isNumber && format.decimal) return typedText(value).replace(".", format.decimal);
  if (typeof value == "string" && format.pattern) return typedMoment(value, format.pattern, argument);
  return value;
}

/**
 * Writes an ISO date or time in the site's pattern. Text that is no ISO date or time stays as it is. Throws
 * if the pattern would drop a part of the value.
 * @param {string} text
 * @param {string} pattern
 * @param {string} argument
 */
function typedMoment(text, pattern, argument) {
  const parts = text && ISO_MOMENT.exec(text)?.groups;
  if (!parts) return text;
  const { Y, m, d, H = "00", M = "00", S = "00", f = "", z } = parts;
  const month = MONTHS[+m - 1];
  /** @type {Record<string, string | undefined>} */
  const directives = {
    ...{ Y, m, d, H, M, S },
    y: +Y >= 1969 && +Y <= 2068 ? Y.slice(2) : undefined,
    I: String(+H % 12 || 12).padStart(2, "0"),
    p: +H < 12 ? "AM" : "PM",
    f: f.padEnd(6, "0").slice(0, 6),
    b: month?.slice(0, 3),
    B: month,
    z: z?.replace("Z", "+0000").replace(":", ""),
    "%": "%",
  };
  const used = Array.from(pattern.matchAll(/%(.)/g), ([, letter]) => letter);
  /** @type {[isGiven: unknown, letters: string][]} */
  const mustBeKept = [
    [Y, "Yy"],
    [+H, "HI"],
    [+M, "M"],
    [+S, "S"],
    [+f, "f"],
    [z, "z"],
  ];
  const isLost = mustBeKept.some(
    ([isGiven, letters]) => isGiven && !used.some((one) => letters.includes(one)),
  );
  if (isLost || +H > 23 || used.some((letter) => directives[letter] == null)) {
    throw invalid(
      `${argument}: does not fit the site's format ${pattern}. Give just those parts, in ISO form.`,
    );
  }
  return pattern.replace(/%(.)/g, (_, letter) => /** @type {string} */ (directives[letter]));
}
