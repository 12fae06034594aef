// The templates of `navigate` and `confirm`.

import { asText } from "./request.js";
import { PLACEHOLDER } from "./site.js";

/**
 * Each placeholder takes the first value that a source has for it.
 * @param {string} template
 * @param {Values[]} sources
 * @param {(text: string | undefined) => string} render
 */
export const fill = (template, sources, render) =>
  template.replace(PLACEHOLDER, (_, /** @type {string} */ name) => {
    const value = sources
      .map((source) => name.split(".").reduce((value, key) => value?.[key], source))
      .find((value) => value != null);
    return render(value == null ? value : asText(value));
  });
