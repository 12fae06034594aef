// Builds the HTTP request that the site's own page would make.

import { csrfToken } from "./csrf.js";
import { invalid } from "./failure.js";
import { fillForm, formAddress } from "./form-page.js";
import { canonicalJson } from "./once.js";
import { PLACEHOLDER, asText, base, catalog, pageHeaders } from "./site.js";

/** What proxies commonly accept. */
const MAX_URL_CHARS = 8000;

/**
 * @param {Call} call
 * @param {string} template
 * @param {Values} values
 */
export const fillPath = (call, template, values) =>
  template.replace(PLACEHOLDER, (_, name, takesSlashes) => {
    const segments = asText(values[name] ?? "")
      .toWellFormed()
      .split("/");
    // The browser would resolve a dot segment, and so reach another route.
    if (
      segments.some((segment) => /^\.\.?$/.test(segment)) ||
      !segments[0] ||
      (segments[1] != null && !takesSlashes)
    ) {
      call._invalid.push(name);
      throw invalid(`${name}: cannot be empty, "." or ".."${takesSlashes ? "" : ', or contain "/"'}.`);
    }
    return segments.map(encodeURIComponent).join("/");
  });

/**
 * @param {Field[]} fields
 * @param {Place} wanted
 * @returns {any[][]}
 */
export const pairsAt = (fields, wanted) =>
  fields.flatMap(([place, name, value]) =>
    [value]
      .flat()
      .filter((item) => place == wanted && item !== null)
      .map((item) => [name, item instanceof File ? item : asText(item)]),
  );

/**
 * Refuses what no request can carry, before the person is asked anything.
 * @param {Call} call
 * @returns {(skipsForm?: boolean) => Promise<Outgoing>} adds what must be fresh: token, headers, form
 */
export function prepareRequest(call) {
  const { _tool: tool, _values: values } = call;
  const places = tool.places ?? {};
  const route = base + fillPath(call, /** @type {string} */ (tool.path), values);
  const formUrl = tool.formPage && formAddress(call, tool.formPage);
  /** @type {Record<string, string | null>} An argument may be named `constructor`. */
  const wireNames = { __proto__: null, ...tool.renamed };
  /** @type {Field[]} In the schema's order, so that a repeat has the same bytes. */
  const given = Object.keys(tool.inputSchema.properties)
    .filter((name) => Object.hasOwn(values, name))
    .map((name) => [places[name], wireNames[name] ?? name, values[name]]);
  given.push(...(tool.fixed ?? []));
  /** @param {Field[]} fields */
  const urlWith = (fields) => {
    const query = new URLSearchParams(pairsAt(fields, "query")) + "";
    return route + (query && "?" + query);
  };
  if (urlWith(given).length > MAX_URL_CHARS)
    throw invalid(`The arguments exceed ${MAX_URL_CHARS} characters in a URL.`);

  return async (skipsForm) => {
    const form = formUrl && !skipsForm ? await fillForm(tool, formUrl, route, given) : undefined;
    const fields = form ? form._fields : [...given];
    const token = await csrfToken(tool.method != "GET", form?._page);
    const headers = await pageHeaders(tool.name);
    if (token) {
      const { header, field } = catalog.csrf ?? {};
      if (header) headers.set(header, token);
      if (field && !fields.some(([, name]) => name == field)) fields.push([tool.csrfPlace, field, token]);
    }

    /** @type {Outgoing["_body"]} */
    let body;
    if (form ? form._isMultipart : tool.multipart) {
      body = new FormData();
      for (const [name, value] of [...pairsAt(fields, "form"), ...(call._files ?? [])])
        body.append(name, value);
    } else if ([...Object.values(places), ...fields.map(([place]) => place)].includes("form")) {
      body = new URLSearchParams(pairsAt(fields, "form"));
    } else {
      /** @type {any} */
      let json = tool.needsJson ? {} : undefined;
      for (const [place, name, value] of fields) {
        if (place == "body") json = value;
        if (place == "json") json = { ...json, [name]: value };
      }
      const type = tool.mediaType || "application/json";
      const isText = typeof json == "string" && !/[/+]json\b/i.test(type);
      body = isText ? json : JSON.stringify(json);
      if (body != null) headers.set("Content-Type", type);
    }
    // Such a body differs from one copy to the next, so the ledger compares the arguments.
    if (tool.formPage || tool.multipart) call._digest = await digest(call);
    return {
      _url: urlWith(fields),
      _method: /** @type {string} */ (tool.method),
      _headers: headers,
      _body: body,
    };
  };
}

/** @param {Call} call */
async function digest(call) {
  const hash = await crypto.subtle.digest(
    "SHA-256",
    new TextEncoder().encode(call._id + canonicalJson(call._values)),
  );
  return Array.from(new Uint8Array(hash), (byte) => (byte + 256).toString(16).slice(1)).join("");
}
