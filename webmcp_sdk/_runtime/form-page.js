// Fetches the page that holds a tool's form, and fills that form in.

import { STATUS_CODES, failure, invalid } from "./failure.js";
import { blanksOf, dataIn, hasValueIn } from "./form-blanks.js";
import { fieldsPlace, isScripted, splitChange, textsOf, wireName } from "./form-changes.js";
import { FormChoice, attribute, pathOf } from "./form-choice.js";
import { withFormDrift, withPageDrift } from "./form-drift.js";
import { MULTIPART, URLENCODED, charsetNamed, parseQuery } from "./form-encoding.js";
import { refuseBeyondLimits } from "./form-limits.js";
import { replaceFormsByLink } from "./form-link.js";
import { EditOfRead } from "./form-reread.js";
import { refuseScriptedBlanks } from "./form-scripts.js";
import { controlsNamed, heldBy, holdsText, submit, submitAsJson } from "./form-values.js";
import { hiddenTimes, latestRead, refuseUnreadVersion } from "./form-version.js";
import { loadPage } from "./load-page.js";
import { base, catalog, pageHeaders } from "./site.js";

const MAX_ERROR_CHARS = 500;

/**
 * Fetches a page and finds the tool's form. Returns a failure if the page has none.
 * @param {Tool} tool
 * @param {string} address the page's
 * @param {string} route the request's address, without its query
 * @param {Change[]} changes
 * @returns {Promise<FormPage | Result>}
 */
export async function findForm(tool, address, route, changes) {
  const answer = await fetchPage(tool, address);
  const { status, responseURL } = answer;
  if (!status) return failure("network", "The form's page could not be fetched.");
  /** @type {Document} */
  const page = answer.response ?? new Document();
  // A fetched page is parsed as if scripts were off.
  for (const part of page.querySelectorAll("noscript")) part.remove();
  /** @type {(code: string, reason: string) => Result} */
  const refusal = (code, reason) => withPageErrors(failure(code, reason), tool, page);
  const signInFirst = refusal("unauthenticated", "The visitor must sign in first.");
  if (isSignInPage(responseURL) && !isSignInPage(address)) return signInFirst;

  replaceFormsByLink(tool, changes, route, page);
  const choice = new FormChoice(tool, changes, route, page);
  const wasRedirected = pathOf(responseURL) != pathOf(address);
  const forms = choice.best(wasRedirected);
  if (!forms[0] && choice.showsSignIn() && status != 404 && status < 500) return signInFirst;
  if (status >= 400) {
    const code = STATUS_CODES[status] ?? (status > 499 ? "unavailable" : "rejected");
    return withPageDrift(refusal(code, `The form's page answered with status ${status}.`), tool, status);
  }
  /** @param {string} reason */
  const noForm = (reason) => withFormDrift(refusal("rejected", reason), choice, wasRedirected);
  if (forms[1]) return noForm("The page has several forms for this tool.");
  if (!forms[0]) {
    const lacked = tool.formSelector ? "" : choice.lackedByNearest().join(", ");
    return noForm(`The page has no form for this tool.${lacked && ` The nearest lacks ${lacked}.`}`);
  }
  return new FormPage(choice, forms[0]);
}

/**
 * @param {Tool} tool
 * @param {string} address
 */
async function fetchPage(tool, address) {
  const headers = await pageHeaders(tool.name);
  for (const [name, text] of Object.entries(tool.formHeaders ?? {})) headers.set(name, text);
  // The server then keeps the view from saving anything, and lets a front end on another origin read the page.
  headers.set("WebMCP-Form", tool.name);
  const answer = await loadPage(address, headers);
  /** @type {Document | null} */
  const page = answer.response;
  const declaration = 'meta[charset], meta[http-equiv="content-type" i][content*="charset" i]';
  if (!page || /charset=/i.test(answer.getResponseHeader("Content-Type") ?? "")) return answer;
  if (page.querySelector(declaration)) return answer;
  // A page that names no charset was read as UTF-8. The browser's choice for the present page is a better guess.
  const isDamaged = page.documentElement.outerHTML.includes("\ufffd");
  const charset = document.characterSet != "UTF-8" ? document.characterSet : isDamaged && "windows-1252";
  return charset ? loadPage(address, headers, charset) : answer;
}

/**
 * Adds what the tool's `errors` finds in the page to a failure.
 * @param {Result} problem
 * @param {Tool} tool
 * @param {Document} page
 */
function withPageErrors(problem, tool, page) {
  const shown = [...page.querySelectorAll(tool.errors ?? ":not(*)")]
    .filter((part) => !part.closest('[hidden], [style*="display:none"], [style*="display: none"]'))
    .map((part) => part.textContent);
  const error = [problem.error, ...shown].join(" ").replace(/\s+/g, " ").trim();
  return { ...problem, error: error.slice(0, MAX_ERROR_CHARS) };
}

/** @param {string} url */
const isSignInPage = (url) =>
  catalog.loginPaths?.some(
    (path) =>
      pathOf(base + path) == pathOf(url) &&
      [...new URL(base + path).searchParams].every(([name, value]) =>
        new URL(url).searchParams.has(name, value),
      ),
  );

/** The form that a call submits. */
export class FormPage {
  /**
   * @param {FormChoice} choice
   * @param {Submission} submission
   */
  constructor(choice, submission) {
    this.choice = choice;
    this.tool = choice.tool;
    this.submission = submission;
    this.place = fieldsPlace(choice.tool);
  }

  /**
   * Enters the call's values. Throws a failure where a person could not, or where an edit would lose something.
   * @param {string[]} earlierTimes the form's `hiddenTimes` a moment ago
   * @param {Result | undefined} reread what `readToRepeat` gives now
   * @returns {Promise<FilledForm>}
   */
  async fill(earlierTimes, reread) {
    try {
      const { tool, place, submission } = this;
      const { page } = this.choice;
      const changes = this.changes();
      this.refuseOtherTarget();
      this.refuseMissing();
      if (!tool.formClass) refuseBeyondLimits(submission, changes, place == "json");
      if (!tool.annotations.readOnlyHint) {
        const inPage = hasValueIn(tool, submission.controls, this.argumentsByField(), dataIn(page));
        const inRead = this.wasReadFilled(reread);
        const hasValue = (/** @type {Control} */ control) => inPage(control) || inRead(control);
        await refuseScriptedBlanks(page, submission.controls, changes, this.argumentsByField(), hasValue);
        const edit = new EditOfRead(submission, changes, this.record());
        const undoing = reread && edit.isUnsure() ? edit.undoingArgument(reread) : undefined;
        refuseUnreadVersion(tool, submission, changes, this.record(), earlierTimes, undoing);
        for (const { name, value } of changes) edit.read?.sent.set(name, value);
      }
      const charset = this.charset();
      const entries =
        place == "json" ? submitAsJson(submission, changes) : submit(submission, changes, charset);
      const fields = entries.map(([name, value]) => /** @type {Field} */ ([place, name, value]));
      return { page, fields, query: this.query(), enctype: this.enctype(), charset };
    } catch (/** @type {any} */ thrown) {
      throw thrown?.isError ? withPageErrors(thrown, this.tool, this.choice.page) : thrown;
    }
  }

  /** Returns the call's changes, one for each field. */
  changes() {
    const { entered } = this.choice;
    if (this.place == "json") return entered;
    return entered.flatMap((change) => splitChange(this.tool, change, this.submission.controls));
  }

  /** Returns the agent's read that must run again before the edit, if any. */
  readToRepeat() {
    if (this.tool.annotations.readOnlyHint) return undefined;
    const edit = new EditOfRead(this.submission, this.changes(), this.record());
    // A field that was read with a value may have been emptied since.
    const hasBlank = blanksOf(this.submission.controls, this.changes()).some(this.wasReadFilled());
    return edit.isUnsure() || hasBlank ? edit.read : undefined;
  }

  argumentsByField() {
    return new Map(this.choice.arguments.map((name) => [wireName(this.tool, name), name]));
  }

  /**
   * Returns a test of whether the agent has read a value for a blank control, and not emptied it since.
   * @param {Result} [reread] what that read gives now
   * @returns {(control: Control) => boolean}
   */
  wasReadFilled(reread) {
    const read = latestRead(this.record());
    const data = read ? [reread ?? read.result] : [];
    const hasValue = hasValueIn(this.tool, this.submission.controls, this.argumentsByField(), data);
    /** @param {unknown} value */
    const isEmpty = (value) => value === false || !textsOf(value).join("").trim();
    return (control) =>
      hasValue(control) && !(read?.sent.has(control.name) && isEmpty(read.sent.get(control.name)));
  }

  /** Returns the hidden times that could be a version. The form must be fetched again to tell. */
  hiddenTimes() {
    return this.tool.annotations.readOnlyHint ? [] : hiddenTimes(this.submission, this.choice.entered);
  }

  /** Returns the values that say which record the form is of. */
  record() {
    return this.choice.changes
      .filter(
        ({ argument, place, needsNoControl }) =>
          argument &&
          !isScripted(this.tool, argument) &&
          (place == "path" || place == "page" || needsNoControl),
      )
      .flatMap(({ value }) => textsOf(value));
  }

  /**
   * Returns the query that the form's action adds to the request. A browser keeps the query of a POST's
   * action.
   */
  query() {
    const { action, hasAction, method } = this.submission;
    const isKept = this.place != "query" && (hasAction || method || this.choice.isRouted(this.submission));
    return isKept && action.host == new URL(base).host ? action.search.slice(1) : "";
  }

  charset() {
    const { form, isHtmx } = this.submission;
    if (isHtmx || this.place == "json") return "utf-8";
    const accepted = (attribute(form, "accept-charset") ?? "").split(/[\s,]+/);
    return [...accepted, this.choice.page.characterSet].map(charsetNamed).find(Boolean) ?? "utf-8";
  }

  enctype() {
    const { send, uploads, ownPage } = this.tool;
    const own = this.submission.enctype;
    if (uploads) return MULTIPART;
    if (send && !ownPage) return send == "multipart" ? MULTIPART : URLENCODED;
    return own;
  }

  /**
   * Refuses a form whose action is not the tool's route. The request goes to the tool's route. If the form's
   * action is another address, only that address may say which record is meant, and the route would then
   * change a different one.
   */
  refuseOtherTarget() {
    const { submission, choice } = this;
    if (choice.isRouted(submission) || !(submission.hasAction || submission.method)) return;
    const sent = [
      ...heldBy(submission.controls.filter(({ type }) => type == "hidden")),
      ...parseQuery(this.query(), choice.page.characterSet).map(({ value }) => value),
      ...choice.changes.filter(({ place }) => place != "page").flatMap(({ value }) => textsOf(value)),
    ];
    // Sites tidy names, as from "barn owl" to "Barn_owl".
    const folded = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
    const isIn = (/** @type {string[]} */ texts, /** @type {unknown} */ value) =>
      texts.map(folded).includes(folded(textsOf(value).join()));
    const segments = pathOf(submission.action);
    const lost = choice.changes.find(
      ({ place, value }) =>
        place == "page" &&
        !isIn(sent, value) &&
        (submission.hasAction || folded(segments).includes(folded(textsOf(value).join()))),
    );
    if (lost) {
      const where = `The form is sent to ${segments || "/"}, which is not this tool's route`;
      throw failure("rejected", `${where}, and the request would not carry ${lost.argument}.`);
    }
  }

  /**
   * Refuses a call that lacks a required field. A required field may be left out only if the form has a value
   * for it.
   */
  refuseMissing() {
    const { controls } = this.submission;
    const isEdit = holdsText(controls);
    const missing = (this.tool.needed ?? []).filter((argument) => {
      if (this.choice.entered.some((change) => change.argument == argument)) return false;
      const named = controlsNamed(controls, wireName(this.tool, argument)).filter((one) => !one.disabled);
      const isRequired = named.some(({ required, type }) => required || (!isEdit && type != "checkbox"));
      return isRequired && !heldBy(named).join("");
    });
    if (missing[0]) throw invalid(missing.map((name) => `${name}: required`).join("; ") + ".");
  }
}
