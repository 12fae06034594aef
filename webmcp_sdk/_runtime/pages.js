// Page patterns, and the templates of `navigate` and `confirm`.

import { decoded } from "./csrf.js";
import { asText } from "./request.js";
import { PLACEHOLDER, root } from "./site.js";

/**
 * @param {Tool} tool
 * @returns {Values | undefined} the arguments that this page fills, if the tool is offered on it
 */
export function pageValues(tool) {
  const path = location.pathname.slice(location.pathname.startsWith(root) ? root.length : 0) || "/";
  for (const pattern of tool.pages ?? ["*"]) {
    const names = [...pattern.matchAll(PLACEHOLDER)].map((match) => match[1]);
    // Each segment is decoded on its own, so that an encoded slash stays inside its segment.
    const subject = path
      .split("/")
      .map((segment) => decoded(segment).replaceAll("/", "\0"))
      .join("/");
    const source = pattern
      .replace(/\/$/, "")
      .replace(/\{[\w.]+(:path)?\}|[^\w/]/g, (token, takesSlashes) =>
        takesSlashes ? "(.+?)" : token[1] ? "([^/]+)" : token == "*" ? ".*" : "\\" + token,
      );
    const match = subject.match(RegExp(`^${source}/?$`, "s"));
    if (match) {
      const pairs = names.map((name, index) => [name, match[index + 1].replaceAll("\0", "/")]);
      return Object.fromEntries(pairs.filter(([name]) => Object.hasOwn(tool.inputSchema.properties, name)));
    }
  }
}

/**
 * Each placeholder takes the first value that a source has for it.
 * @param {string} template
 * @param {Values[]} sources
 * @param {(text: string | undefined) => string} render
 */
export const fill = (template, sources, render) =>
  template.replace(PLACEHOLDER, (_, /** @type {string} */ name) => {
    const found = sources.map((source) => name.split(".").reduce((value, key) => value?.[key], source));
    const value = found.find((value) => value != null);
    return render(value == null ? undefined : asText(value));
  });
