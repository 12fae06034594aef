// Matches the page's path against a tool's `pages`.

import { decoded, pageRoot } from "./site.js";

/**
 * @param {Tool} tool
 * @param {string[]} patterns
 * @returns {Values | undefined} the arguments that this page fills, if the tool is offered on it
 */
export function matchPage(tool, patterns) {
  // An encoded slash stays encoded, and so inside its segment, until a value has been cut out.
  const path = decoded(location.pathname.replace(pageRoot, "").replace(/%2F/gi, "\0")) || "/";
  for (const pattern of patterns) {
    /** @type {string[]} */
    const names = [];
    const source = pattern
      .replace(/\/$/, "")
      .replace(/\{([\w.]+)(:path)?\}|[^\w/]/g, (token, name, takesSlashes) => {
        if (!name) return token == "*" ? ".*" : "\\" + token;
        names.push(name);
        return takesSlashes ? "(.+?)" : "([^/]+)";
      });
    const match = path.match(RegExp(`^${source}/?$`, "s"));
    if (match) {
      const pairs = names.map((name, index) => [name, match[index + 1].replace(/\0/g, "/")]);
      return Object.fromEntries(pairs.filter(([name]) => Object.hasOwn(tool.inputSchema.properties, name)));
    }
  }
}
