// Finds a tool's form among those of a page.

import { fieldsPlace, isScripted, own, rowIndex, textsOf, wireName } from "./form-changes.js";
import { URLENCODED, parseQuery } from "./form-encoding.js";
import { PLACEHOLDER, base, decoded } from "./site.js";

const HTMX_METHODS = ["post", "put", "patch", "delete", "get"];

/**
 * Reads a form's property through the prototype, because a field named `action` hides the form's own.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const formProperty = (form, name) => Reflect.get(HTMLFormElement.prototype, name, form);

/** @type {(element: Element, name: string) => string | null} */
export const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);

/** @param {Control} control */
export const isSubmitButton = ({ type }) => type == "submit" || type == "image";

/** @param {string | URL} url */
export const pathOf = (url) => decoded(new URL(url).pathname).replace(/\/$/, "");

/**
 * Returns the form's controls, with those outside it that name it in `form=`. `elements` leaves out image
 * buttons.
 * @param {HTMLFormElement} form
 * @param {Document} page
 */
function controlsOf(form, page) {
  const parts = /** @type {Control[]} */ ([
    ...page.querySelectorAll("form, input, select, textarea, button"),
  ]);
  const strays = straysOf(form, parts);
  if (strays[0]) {
    const id = attribute(form, "id") || `webmcp-form-${parts.indexOf(/** @type {any} */ (form))}`;
    Element.prototype.setAttribute.call(form, "id", id);
    for (const control of strays) control.setAttribute("form", id);
  }
  return parts.filter((part) => part.localName != "form" && part.form == form);
}

/**
 * Returns the controls that badly nested markup has put after their form, as in `<table><form><tr>`. A
 * browser still submits them, but not from a fetched page. Where the form's end tag stood is lost, so this
 * goes by the table, or else by the form's submit button.
 * @param {HTMLFormElement} form
 * @param {Control[]} parts the page's forms and controls, in order
 */
function straysOf(form, parts) {
  const following = parts.slice(parts.indexOf(/** @type {any} */ (form)) + 1);
  const nextForm = following.findIndex((part) => part instanceof HTMLFormElement);
  const nearby = nextForm < 0 ? following : following.slice(0, nextForm);
  const strays = nearby.filter((control) => !control.form && !control.hasAttribute("form"));
  const parent = /** @type {Element} */ (formProperty(form, "parentElement"));
  if (parent.matches("table, tbody, thead, tfoot, tr")) {
    return strays.filter((control) => parent.closest("table")?.contains(control));
  }
  const button = strays.findIndex(isSubmitButton);
  if (button < 0 || parts.some((part) => part.form == form && isSubmitButton(part))) return [];
  const end = strays.findIndex((one, at) => at > button && one.type != "hidden" && !isSubmitButton(one));
  return end < 0 ? strays : strays.slice(0, end);
}

/**
 * @param {HTMLFormElement} form
 * @param {Control[]} controls
 * @param {Control} [button] whose attributes go before the form's
 * @returns {Submission}
 */
function submissionBy(form, controls, button) {
  /** @param {string} name */
  const setting = (name) => (button && attribute(button, "form" + name)) ?? attribute(form, name);
  /** @param {string} name */
  const htmx = (name, element = /** @type {Element} */ (form)) =>
    attribute(element, "hx-" + name) ?? attribute(element, "data-hx-" + name);
  const [scripted] = (button ? [button, form] : [form]).flatMap((element) =>
    HTMX_METHODS.map((method) => ({ method, url: htmx(method, element) })).filter(({ url }) => url != null),
  );
  const written = (scripted ? scripted.url : setting("action"))?.trim();
  // A link resolves its address as a form does: against <base>, and with its query in the page's charset.
  const page = /** @type {Document} */ (formProperty(form, "ownerDocument"));
  const link = page.createElement("a");
  link.href = written || page.URL;
  return {
    form,
    controls,
    method: (scripted?.method ?? setting("method"))?.toUpperCase(),
    action: new URL(URL.canParse(link.href) ? link.href : "about:invalid"),
    hasAction: !!written,
    isHtmx: !!scripted,
    enctype: ((scripted && htmx("encoding")) || setting("enctype") || URLENCODED).toLowerCase(),
  };
}

/**
 * Returns the button that a change presses: one of its name and value, or else the only kind of control of
 * its name.
 * @param {Control[]} controls
 * @param {Change} change
 */
export function buttonFor(controls, { name, value }) {
  const named = controls.filter((control) => control.name == name);
  const buttons = named.filter(isSubmitButton);
  const exact = buttons.filter((button) => button.value == textsOf(value)[0]);
  const fitting = exact[0] || buttons.length < named.length ? exact : buttons;
  return value === false ? undefined : (fitting.find((button) => !button.matches(":disabled")) ?? fitting[0]);
}

/** The forms of one page, judged against one call. */
export class FormChoice {
  /**
   * @param {Tool} tool
   * @param {Change[]} changes
   * @param {string} route the request's address, without its query
   * @param {Document} page
   */
  constructor(tool, changes, route, page) {
    const place = fieldsPlace(tool);
    this.tool = tool;
    this.route = route;
    this.page = page;
    this.changes = changes;
    this.entered = changes.filter((change) => change.place == place);
    /** The arguments that are fields of the form. */
    this.arguments = Object.keys(tool.places ?? {}).filter(
      (name) => tool.places?.[name] == place && !tool.inAddress?.includes(name) && !isScripted(tool, name),
    );
    this.uploads = (tool.uploads ?? []).map(({ name }) => name);
    this.all = [...page.querySelectorAll("form")].map((form) => this.submissionOf(form));
  }

  /**
   * Returns how the call would submit a form: by the button that it names, or else by one that leads to the
   * route.
   * @param {HTMLFormElement} form
   */
  submissionOf(form) {
    const controls = controlsOf(form, this.page);
    const pressed = this.entered.map((change) => buttonFor(controls, change)).find(Boolean);
    const ways = (pressed ? [pressed] : [undefined, ...controls.filter(isSubmitButton)]).map((button) =>
      submissionBy(form, controls, button),
    );
    return ways.find((way) => this.hasMethod(way) && this.isRouted(way)) ?? ways[0];
  }

  /**
   * Returns the forms that fit best. The tool's form is found if there is exactly one.
   * @param {boolean} wasRedirected the page is not the one that was asked for
   */
  best(wasRedirected) {
    const { tool } = this;
    if (tool.formSelector) {
      const selected = new Set(this.page.querySelectorAll(tool.formSelector));
      return this.narrowed(this.all.filter((way) => selected.has(way.form) && !this.awaitsSignIn(way)));
    }
    const possible = this.possible();
    const routed = possible.filter((way) => this.isRouted(way));
    const count = this.arguments.length + this.uploads.length;
    const withFields = routed.filter((way) => this.fieldCount(way));
    if (withFields[0] || !count) return this.narrowed(count ? withFields : routed);
    // A site may have two addresses for one action. Only all of the tool's fields can show that.
    const mayDiffer = !tool.ownPage && !wasRedirected;
    const others = possible.filter((way) => mayDiffer && this.fieldCount(way) == count);
    if (others[0]) return this.narrowed(others);
    // This one lacks the tool's fields, and the refusal will name them.
    return this.needsControl() && !tool.ownPage ? routed.filter((way) => !this.awaitsSignIn(way)) : [];
  }

  needsControl() {
    return this.entered.some(({ needsNoControl }) => !needsNoControl);
  }

  /**
   * Returns whether a form has nothing to fill in, on a page that offers a sign-in. Some sites keep the form's
   * element for a visitor who may only read, and show its values as text.
   * @param {Submission} way
   */
  awaitsSignIn(way) {
    const isBare = way.controls.every(({ type }) => type == "hidden") && !this.fieldCount(way);
    return isBare && this.needsControl() && this.showsSignIn();
  }

  /** Returns the fields that the nearest form lacks, if any form has some of the tool's. */
  lackedByNearest() {
    const [nearest] = highest(this.possible(), (way) => this.fieldCount(way));
    if (!nearest || !this.fieldCount(nearest)) return [];
    return this.arguments.filter((name) => !this.has(nearest, name)).map((name) => wireName(this.tool, name));
  }

  showsSignIn() {
    return this.all.some((way) => this.isSignIn(way));
  }

  possible() {
    return this.all.filter(
      (way) => this.hasMethod(way) && !this.isSignIn(way) && !this.isOfAnotherRecord(way),
    );
  }

  /**
   * Returns those with most of the tool's fields, and then with most of the call's values in buttons and
   * hidden fields.
   * @param {Submission[]} ways
   */
  narrowed(ways) {
    /** @param {Submission} way */
    const matchingValues = ({ controls }) =>
      this.entered.filter(({ name, value }) =>
        controls.some(
          (control) =>
            control.name == name &&
            (control.type == "hidden" || isSubmitButton(control)) &&
            control.value == textsOf(value)[0],
        ),
      ).length;
    return highest(
      highest(ways, (way) => this.fieldCount(way)),
      matchingValues,
    );
  }

  /** @param {Submission} way */
  hasMethod({ method, isHtmx }) {
    const { tool } = this;
    if (isHtmx || method == tool.method) return method == tool.method;
    if (tool.method == "GET") return method != "POST" && method != "DIALOG";
    // No form sends these by itself, so a script does, whatever the markup says.
    const needsScript = tool.method != "POST" || tool.send == "json";
    return needsScript && method != "GET";
  }

  /**
   * Returns whether the form's action is the tool's route.
   * @param {Submission} way
   */
  isRouted({ action }) {
    const isSameSite = action.host == new URL(this.route).host;
    return isSameSite && pathOf(action) == pathOf(this.route) && !this.contradicted(action)[0];
  }

  /**
   * Returns the values of the route's query for which an action has others.
   * @param {URL} action
   */
  contradicted(action) {
    if (fieldsPlace(this.tool) == "query") return [];
    const query = parseQuery(action.search, this.page.characterSet);
    return this.changes.filter(({ place, name, value }) => {
      const written = query.filter((part) => place == "query" && part.name == name);
      return written[0] && !written.some((part) => textsOf(value).includes(part.value));
    });
  }

  /**
   * Returns whether the action is the route with other values, on a page that was not chosen by those values.
   * @param {Submission} way
   */
  isOfAnotherRecord({ action }) {
    const template = /** @type {string} */ (this.tool.path);
    /** @param {string} [argument] */
    const isFree = (argument) => !!argument && !this.tool.formPage?.match(`\\{${argument}[:}]`);
    if (this.contradicted(action).some(({ argument }) => isFree(argument))) return true;
    if (!Array.from(template.matchAll(PLACEHOLDER)).some(([, name]) => isFree(name))) return false;
    const shape = (new URL(base + "/").pathname.slice(0, -1) + template.replace(/\/$/, ""))
      .replace(PLACEHOLDER, "\0")
      .replace(/[^\w\0]/g, "\\$&")
      .replaceAll("\0", ".+");
    return new RegExp(`^${shape}$`).test(pathOf(action)) && pathOf(action) != pathOf(this.route);
  }

  /**
   * Returns whether a form has a control for an argument, or for a part of it.
   * @param {Submission} way
   * @param {string} argument
   */
  has({ controls }, argument) {
    const rows = own(this.tool.rows, argument);
    const field = wireName(this.tool, argument);
    return controls.some(({ name }) =>
      rows ? name == rows.count || rowIndex(rows, name) >= 0 : name == field || name.startsWith(field + "["),
    );
  }

  /** @param {Submission} way */
  fieldCount(way) {
    const uploads = this.uploads.filter((upload) => way.controls.some(({ name }) => name == upload));
    return this.arguments.filter((name) => this.has(way, name)).length + uploads.length;
  }

  /**
   * Returns whether the form is a sign-in form. Some sites show a sign-in form in the page's place, where it
   * posts to the tool's own route.
   * @param {Submission} way
   */
  isSignIn(way) {
    const names = [...this.arguments.map((name) => wireName(this.tool, name)), ...this.uploads];
    const passwords = way.controls.filter(({ type }) => type == "password");
    const ofTool = way.controls.filter(({ name, type }) => type != "hidden" && names.includes(name));
    return (
      passwords.length == 1 &&
      passwords[0].autocomplete != "new-password" &&
      !ofTool.includes(passwords[0]) &&
      !names.some((name) => passwords[0].name.startsWith(name + "[")) &&
      (!ofTool[0] || ofTool.length < names.length / 2)
    );
  }
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} score
 */
function highest(items, score) {
  const scores = items.map(score);
  const top = Math.max(...scores);
  return items.filter((_, at) => scores[at] == top);
}
