// Builds the HTTP request that the site's own page would make.

import { headersLeftOut, siteHeaders } from "./site-values.js";
import { runLookup, withKeptValues } from "./lookup.js";
import { addResultArguments, bodyFields, valuesFor } from "./body.js";
import { defaultsOf } from "./arguments.js";
import { csrfToken } from "./csrf.js";
import { invalid } from "./failure.js";
import {
  changesOf,
  fieldsPlace,
  own,
  requireWholeForm,
  requireWholeRows,
  splitChange,
  textsWithoutControl,
} from "./form-changes.js";
import {
  MULTIPART,
  URLENCODED,
  charsetNamed,
  formBody,
  parseQuery,
  percentEncode,
  urlEncode,
} from "./form-encoding.js";
import { formatted, typedText } from "./form-formats.js";
import { FormPage, findForm } from "./form-page.js";
import { CLOCK_TICK_MILLISECONDS } from "./form-version.js";
import { readAgain } from "./inner-read.js";
import { PLACEHOLDER, asText, base, catalog, isCrossOrigin, sleep } from "./site.js";
import { fill } from "./template.js";
import { withUnlistedFields } from "./unlisted.js";

/** What proxies commonly accept. */
const MAX_URL_CHARS = 8000;

/**
 * Refuses what no request can carry, before the person is asked anything.
 * @param {Call} call
 * @returns {(skipsForm?: boolean) => Promise<Outgoing>} adds what must be fresh: token, headers, form
 */
export function prepareRequest(call) {
  const { tool, values } = call;
  const route = base + fillPath(call, /** @type {string} */ (tool.path), values);
  const asGiven = changesOf(tool, values);
  const charset = tool.pageCharset ? pageCharset() : "utf-8";
  const plainUrl = withQuery(route, "", fieldsWithoutForm(tool, asGiven), charset);
  if (plainUrl.length > MAX_URL_CHARS)
    throw invalid(`The arguments exceed ${MAX_URL_CHARS} characters in a URL.`);
  const formUrl = tool.ownPage ? plainUrl : tool.formPage && formAddress(call, tool.formPage);

  return async (skipsForm) => {
    const lookup = tool.lookup && !skipsForm ? await runLookup(call, tool.lookup) : undefined;
    const changes = lookup ? changesOf(tool, withKeptValues(call, lookup)) : asGiven;
    const plainFields = fieldsWithoutForm(tool, changes);
    const form = skipsForm ? undefined : await startFromForm(call, formUrl, route, changes);
    const place = fieldsPlace(tool);
    const fields = form ? [...plainFields.filter(([at]) => at != place), ...form.fields] : [...plainFields];
    const token = await csrfToken(tool.method != "GET", form?.page);
    const siteValues = await valuesFor(call);
    fields.push(...bodyFields(tool, changes, siteValues, lookup, skipsForm));
    const headers = await siteHeaders(tool.name, siteValues);
    for (const [name, text] of Object.entries(tool.headers ?? {}))
      headers.set(name, fill(text, [values], headerText));
    call.headersLeftOut = headersLeftOut(tool, headers);
    addResultArguments(call, headers);
    if (token) {
      const { header, field } = catalog.csrf ?? {};
      if (header) headers.set(header, token);
      if (field && !fields.some(([, name]) => name == field)) fields.push([tool.csrfPlace, field, token]);
    }
    // The visitor's language may have changed since the catalog was made. The server can then tell.
    const decimal = decimalSeparator(tool);
    if (decimal) headers.set("WebMCP-Decimal", decimal);

    const formCharset = form?.charset ?? charset;
    if (formCharset != "utf-8") headers.set("WebMCP-Charset", formCharset);
    const [body, type] = bodyOf(call, withUnlistedFields(tool, fields, lookup), form, formCharset);
    if (type) headers.set("Content-Type", type);
    const queryCharset = !form ? charset : place == "query" ? form.charset : charsetOf(form.page);
    return {
      url: withQuery(route, form?.query ?? "", fields, queryCharset),
      method: /** @type {string} */ (tool.method),
      headers,
      body,
      referrer: form && formUrl,
    };
  };
}

/**
 * The tool's form, filled in. Undefined if the call can go without one.
 * @param {Call} call
 * @param {string | undefined} address
 * @param {string} route
 * @param {Change[]} changes
 */
async function startFromForm(call, address, route, changes) {
  const { tool, values } = call;
  if (address) {
    let found = await findForm(tool, address, route, changes);
    const times = found instanceof FormPage ? found.hiddenTimes() : [];
    const read = found instanceof FormPage && found.readToRepeat();
    if (times[0]) await sleep(CLOCK_TICK_MILLISECONDS);
    const reread = read ? await readAgain(call, read) : undefined;
    // A read may have replaced the form's token.
    if (times[0] || read) found = await findForm(tool, address, route, changes);
    if (found instanceof FormPage) return found.fill(times, reread);
    if (!tool.ownPage) throw found;
    if (tool.mustBeWhole) requireWholeForm(tool, values, found);
  }
  requireWholeRows(tool, values);
}

/** @param {unknown} value */
const headerText = (value) => asText(value).replace(/[^ -~]/g, "");

/** @param {Document} page */
const charsetOf = (page) => charsetNamed(page.characterSet) ?? "utf-8";

/** A page on another origin says nothing about the site's charset. */
const pageCharset = () => (isCrossOrigin ? "utf-8" : charsetOf(document));

/**
 * @param {Call} call
 * @param {string} template
 * @param {Values} values
 */
function fillPath(call, template, values) {
  const tool = call.tool;
  return template.replace(PLACEHOLDER, (_, name, takesSlashes) => {
    const format = own(tool.formats, name);
    let text = asText(formatted(own(values, name) ?? "", format, name)).toWellFormed();
    if (!text && tool.mayBeEmpty?.includes(name)) return "";
    // A route that takes a float does not match a whole number.
    if (format?.decimal && /^-?\d+$/.test(text)) text += format.decimal + "0";
    const segments = text.split("/");
    // The browser would resolve a dot segment, and so reach another route.
    if (
      segments.some((segment) => /^\.\.?$/.test(segment)) ||
      !segments[0] ||
      (segments[1] != null && !takesSlashes)
    ) {
      call.invalid.push(name);
      throw invalid(`${name}: cannot be empty, "." or ".."${takesSlashes ? "" : ', or contain "/"'}.`);
    }
    return segments.map(encodeURIComponent).join("/");
  });
}

/**
 * @param {Call} call
 * @param {string} template the tool's `form_page`
 */
function formAddress(call, template) {
  const values = { ...defaultsOf(call.tool), ...call.values };
  const [path, query = ""] = template.split(/(?=\?)(.*)/s);
  const charset = call.tool.htmlForm || call.tool.pageCharset ? pageCharset() : "utf-8";
  /** @param {unknown} value */
  const encode = (value) => percentEncode(typedText(value ?? ""), charset).replaceAll("+", "%20");
  return base + fillPath(call, path, values) + fill(query, [values], encode);
}

/**
 * The request's fields, where no fetched form decides them.
 * @param {Tool} tool
 * @param {Change[]} changes
 * @returns {Field[]}
 */
function fieldsWithoutForm(tool, changes) {
  return changes.flatMap((change) => {
    const { place } = change;
    const around = own(tool.around, change.argument ?? "");
    if (around) return [[place, change.name, surrounded(change, around)]];
    if (place != "form" || !tool.htmlForm) return [[place, change.name, change.value]];
    return splitChange(tool, change, []).map(
      ({ name, value }) => /** @type {Field} */ ([place, name, textsWithoutControl(value)]),
    );
  });
}

/**
 * Where a query's value is a path, as in `?route=/posts/{id}`, the argument must stay one segment of it.
 * @param {Change} change
 * @param {[string, string]} around
 */
function surrounded({ argument, value }, [before, after]) {
  const text = typedText(value);
  if (before.includes("/") && /^\.{0,2}$|\//.test(text))
    throw invalid(`${argument}: cannot be empty, "." or "..", or contain "/".`);
  return before + text + after;
}

/**
 * @param {Field[]} fields
 * @param {Place} wanted
 * @returns {Pair[]}
 */
const pairsAt = (fields, wanted) =>
  fields.flatMap(([place, name, value]) =>
    [value]
      .flat()
      .filter((item) => place == wanted && item !== null)
      .map((item) => /** @type {Pair} */ ([name, item instanceof File ? item : typedText(item)])),
  );

/**
 * The request's address. The query of the form's action stays as it is written, apart from the call's own values.
 * @param {string} route
 * @param {string} actionQuery
 * @param {Field[]} fields
 * @param {string} charset
 */
function withQuery(route, actionQuery, fields, charset) {
  const pairs = pairsAt(fields, "query");
  const parts = parseQuery(actionQuery, charset);
  /** @param {string} name */
  const agrees = (name) => {
    const given = pairs.filter(([other]) => other == name).map(([, value]) => value);
    const written = parts.filter((part) => part.name == name).map(({ value }) => value);
    return !given.length || JSON.stringify(given) == JSON.stringify(written);
  };
  const kept = parts.filter(({ name }) => agrees(name)).map(({ written }) => written);
  const added = urlEncode(parts[0] ? pairs.filter(([name]) => !agrees(name)) : pairs, charset);
  const query = [...kept, added].filter(Boolean).join("&");
  return route + (query && "?" + query);
}

/**
 * @param {Call} call
 * @param {Field[]} fields
 * @param {FilledForm | undefined} form
 * @param {string} charset
 * @returns {[body?: Outgoing["body"], type?: string]}
 */
function bodyOf({ tool, files: files = [] }, fields, form, charset) {
  const places = [...Object.values(tool.places ?? {}), ...fields.map(([place]) => place)];
  if (form ? fieldsPlace(tool) == "form" : tool.multipart || places.includes("form")) {
    const enctype = form?.enctype ?? (tool.multipart ? MULTIPART : URLENCODED);
    return formBody(withFiles(pairsAt(fields, "form"), files), enctype, charset);
  }
  /** @type {any} */
  let json = tool.needsJson ? {} : undefined;
  for (const [place, name, value] of fields) {
    if (place == "body") json = value;
    if (place == "json") json = { ...json, [name]: value };
  }
  if (json === undefined) return [];
  const type = tool.mediaType || "application/json";
  const isText = typeof json == "string" && !/[/+]json\b/i.test(type);
  return [isText ? json : JSON.stringify(json), type];
}

/**
 * Puts the person's files where the form has their fields, or else at the end.
 * @param {Pair[]} pairs
 * @param {Pair[]} files
 */
function withFiles(pairs, files) {
  const all = [...pairs];
  for (const name of new Set(files.map(([name]) => name))) {
    const blank = all.findIndex(([other, value]) => other == name && typeof value != "string");
    all.splice(blank < 0 ? all.length : blank, 1, ...files.filter(([other]) => other == name));
  }
  return all;
}

/** @param {Tool} tool */
function decimalSeparator(tool) {
  const ofFields = Object.entries(tool.formats ?? {}).filter(([name]) => tool.places?.[name] != "path");
  const ofRows = Object.values(tool.rows ?? {}).flatMap(({ formats }) => Object.entries(formats ?? {}));
  return [...ofFields, ...ofRows].map(([, { decimal }]) => decimal).find(Boolean);
}
