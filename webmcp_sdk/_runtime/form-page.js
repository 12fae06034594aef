// Fetches the page that holds a tool's form, and finds the form in it.

import { defaultsOf } from "./arguments.js";
import { STATUS_CODES, failure } from "./failure.js";
import { controlsOf, formProperty, layOver } from "./form-values.js";
import { loadPage } from "./load-page.js";
import { fillPath } from "./request.js";
import { asText, base, catalog, decoded, pageHeaders } from "./site.js";
import { fill } from "./template.js";

const MAX_ERROR_CHARS = 500;

/**
 * @param {Call} call
 * @param {string} template
 */
export function formAddress(call, template) {
  const values = { ...defaultsOf(call._tool), ...call._values };
  const [path, query = ""] = template.split(/(?=\?)(.*)/s);
  const encode = (/** @type {unknown} */ value) => encodeURIComponent(asText(value ?? "").toWellFormed());
  return base + fillPath(call, path, values) + fill(query, [values], encode);
}

/**
 * Throws a failure that is `not_dispatched` where a person could not submit the form either.
 * @param {Tool} tool
 * @param {string} address
 * @param {string} route
 * @param {Field[]} given
 * @returns {Promise<FilledForm>}
 */
export async function fillForm(tool, address, route, given) {
  const { status, response, responseURL } = await loadPage(address, await pageHeaders(tool.name));
  if (!status) throw failure("network", "The form's page could not be fetched.");
  /** @type {Document} */
  const page = response ?? new Document();
  // A fetched page is parsed as if scripts were off.
  for (const part of page.querySelectorAll("noscript")) part.remove();
  /** @type {(code: string, reason: string) => Result} */
  const refusal = (code, reason) => {
    const shown = [...page.querySelectorAll(tool.errors ?? ":not(*)")]
      .filter((part) => !part.closest('[hidden], [style*="display:none"], [style*="display: none"]'))
      .map((part) => part.textContent);
    return failure(code, [reason, ...shown].join(" ").replace(/\s+/g, " ").trim().slice(0, MAX_ERROR_CHARS));
  };
  const signInFirst = () => refusal("unauthenticated", "The visitor must sign in first.");
  if (isSignInPage(responseURL) && !isSignInPage(address)) throw signInFirst();

  /** @type {Place} */
  const place =
    tool.method == "GET" || tool.send == "query" ? "query" : tool.send == "json" ? "json" : "form";
  const names = [
    ...Object.entries(tool.places ?? {}).flatMap(([name, at]) =>
      at == place ? [tool.renamed?.[name] ?? name] : [],
    ),
    ...(tool.uploads ?? []).map(({ name }) => name),
  ];
  const all = [...page.querySelectorAll("form")];
  const signIns = all.filter((form) => isSignInForm(controlsOf(form), names));
  /** @param {HTMLFormElement} form */
  const hasFields = (form) => {
    const own = new Set(controlsOf(form).map(({ name }) => name));
    return names.every((name) => own.has(name));
  };
  const others = all.filter((form) => !signIns.includes(form));
  const routed = others.filter((form) => pathOf(formProperty(form, "action")) == pathOf(route));
  const selected = new Set(tool.formSelector ? page.querySelectorAll(tool.formSelector) : []);
  const forms = tool.formSelector
    ? all.filter((form) => selected.has(form))
    : routed.length == 1 || !names[0]
      ? routed
      : (routed[0] ? routed : others).filter(hasFields);

  if (signIns[0] && !forms[0] && status != 404 && status < 500) throw signInFirst();
  if (status >= 400) {
    const code = STATUS_CODES[status] ?? (status > 499 ? "unavailable" : "rejected");
    throw refusal(code, `The form's page answered with status ${status}.`);
  }
  if (forms.length != 1) {
    throw refusal("rejected", `The page has ${forms[0] ? "several forms" : "no form"} for this tool.`);
  }

  const [form] = forms;
  const isMultipart =
    place == "form" &&
    (!!tool.uploads ||
      (tool.send ? tool.send == "multipart" : formProperty(form, "enctype") == "multipart/form-data"));
  const readOnly = (/** @type {string} */ name) =>
    refusal("forbidden", `The form's field ${name} is read-only.`);
  const fields = layOver(form, place, given, readOnly)
    .filter(([, name]) => !tool.uploads?.some((upload) => upload.name == name))
    .map(
      ([at, name, value]) =>
        /** @type {Field} */ ([at, name, value instanceof File && !isMultipart ? "" : value]),
    );
  // A browser keeps the query of a POST's action.
  if (place != "query" && routed.includes(form)) {
    for (const [name, value] of new URL(formProperty(form, "action")).searchParams) {
      if (!given.some((field) => field[1] == name)) fields.push(["query", name, value]);
    }
  }
  return { _page: page, _fields: fields, _isMultipart: isMultipart };
}

/** @param {string} url */
const pathOf = (url) => (URL.canParse(url) ? decoded(new URL(url).pathname).replace(/\/$/, "") : url);

/** @param {string} url */
const isSignInPage = (url) =>
  catalog.loginPaths?.some(
    (path) =>
      pathOf(base + path) == pathOf(url) &&
      [...new URL(base + path).searchParams].every(([name, value]) =>
        new URL(url).searchParams.has(name, value),
      ),
  );

/**
 * Some sites show it in the page's place, where it posts to the tool's own route.
 * @param {HTMLInputElement[]} controls
 * @param {string[]} names the tool's fields
 */
function isSignInForm(controls, names) {
  const passwords = controls.filter(({ type }) => type == "password");
  const ofTool = controls.filter(({ name, type }) => type != "hidden" && names.includes(name));
  return (
    passwords.length == 1 &&
    passwords[0].autocomplete != "new-password" &&
    !ofTool.includes(passwords[0]) &&
    (!ofTool[0] || ofTool.length < names.length / 2)
  );
}
