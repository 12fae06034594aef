// Lets a link stand for a GET tool's form, so that the request carries the link's token.
//
// `ToolClient` has the same rule, in _toolkit/testing/form_link.py.

import { textsOf } from "./form-changes.js";
import { pathOf } from "./form-choice.js";

/**
 * Returns the addresses of a page's links, and those with a query that its data attributes give to scripts.
 * @param {Document} page
 */
function addressesIn(page) {
  const data = [...page.querySelectorAll("body :not(form)")]
    .flatMap((part) => [...part.attributes])
    .filter(({ name, value }) => name.startsWith("data-") && value.includes("?"))
    .flatMap(({ value }) => textsIn(value))
    .filter((text) => text.includes("?"));
  return [...Array.from(page.querySelectorAll("a"), ({ href }) => href).filter(Boolean), ...data];
}

/**
 * Returns the texts of a JSON object, or else the value itself.
 * @param {string} value
 * @returns {string[]}
 */
function textsIn(value) {
  try {
    return Object.values(JSON.parse(value)).filter((each) => typeof each == "string");
  } catch {
    return [value];
  }
}

/**
 * If the page links to the tool's address with further parameters, puts a form of them in the place of the
 * page's own forms. Of several such links, it takes the one that adds least.
 * @param {Tool} tool
 * @param {Change[]} changes
 * @param {string} route the request's address, without its query
 * @param {Document} page
 */
export function replaceFormsByLink(tool, changes, route, page) {
  const hasFields = Object.entries(tool.places ?? {}).some(
    ([name, place]) => place == "query" && !tool.inAddress?.includes(name),
  );
  if (tool.method != "GET" || tool.formSelector || hasFields) return;
  const given = changes.filter(({ place }) => place == "query");
  /** @param {URL} url */
  const isRouted = (url) =>
    url.origin == new URL(route).origin &&
    pathOf(url) == pathOf(route) &&
    url.searchParams.size > given.length &&
    given.every(({ name, value }) => url.searchParams.get(name) == textsOf(value)[0]);
  const [link] = addressesIn(page)
    .flatMap((address) => (URL.canParse(address, page.baseURI) ? [new URL(address, page.baseURI)] : []))
    .filter(isRouted)
    .sort((one, other) => one.searchParams.size - other.searchParams.size);
  if (!link) return;

  for (const form of page.querySelectorAll("form")) Element.prototype.remove.call(form);
  const form = Object.assign(page.createElement("form"), { action: route, method: "get" });
  for (const [name, value] of link.searchParams)
    Element.prototype.append.call(
      form,
      Object.assign(page.createElement("input"), { type: "hidden", name, value }),
    );
  page.body.append(form);
}
