// Finds the empty fields that a page's scripts would fill. A fetched page runs none, so they would be saved empty.
//
// This reads the scripts' text, and form-blanks.js has other signs. So it is a guess. It only ever refuses a call.

import { failure, invalid } from "./failure.js";
import { awaitsScript, blanksOf } from "./form-blanks.js";
import { holdsText } from "./form-values.js";
import { fetchFromSite, site } from "./site.js";

const MAX_SCRIPT_FILES = 30;
/** A larger file is a library or a bundle, where a common name may mean anything. */
const SMALL_FILE_CHARS = 20_000;
/** How far from a variable's declaration an assignment to it is looked for. */
const NEARBY_CHARS = 1500;

/** The attributes with which front-end libraries give a control its value. */
const BINDING =
  /^(v-model|x-model|x-text|x-init|ng-model|wire:model|(v-bind|x-bind)?:(value|checked)|data-bind$|data-(initial-?|default-?|original-?)?(value|content|text|html)$|data-(initial|selected|current)(-?(value|id))?$)/;

/** What follows a control in code that gives it a value, other than an empty one. */
const ASSIGNMENT = String.raw`\s*\??\.\s*(?:(?:value|defaultValue|textContent|innerHTML|innerText|checked)\s*=(?!=)|(?:val|text|html|setValue|setContent|setData)\(|(?:prop|attr|setAttribute)\(\s*["'](?:value|checked)["']\s*,)(?!\s*(?:\)|""|''|false\b|!1|null\b))`;

/** What follows a list in code that gives it its choices, or picks one. */
const CHOOSING = String.raw`\s*\??\.\s*(?:(?:append|appendChild|replaceChildren)\(|(?:options\.)?add\(\s*new Option|selectedIndex\s*=(?!=))`;

/** @param {string} text */
const escaped = (text) => text.replace(/[^\w]/g, "\\$&");

/**
 * Returns the ways in which code names a control.
 * @param {Control} control
 * @param {boolean} byName
 * @param {boolean} loosely also ways that could mean something else, in code that was not written for this page
 */
function references(control, byName, loosely) {
  const [id, name] = [escaped(control.id), escaped(control.name)];
  return [
    id && String.raw`(?:ById\(\s*["'\x60]|#)${id}["'\x60]\s*\)(?:\[0\])?`,
    byName && String.raw`name=\\?["']?${name}\\?["']?\]["'\x60]\s*\)(?:\[0\])?`,
    byName && String.raw`ByName\(\s*["']${name}["']\s*\)\[0\]`,
    byName && String.raw`elements(?:\.${name}\b|\[["']${name}["']\])`,
    loosely && String.raw`(?<!document)\.${name}\b|\[["']${name}["']\]`,
    loosely && id && String.raw`(?<![\w$.#"'-])${id}\b`,
    loosely && control.type == "textarea" && String.raw`\btextarea["'\x60]\s*\)(?:\[0\])?`,
    ...[...(loosely ? control.classList : [])].map((one) => String.raw`\.${escaped(one)}["'\x60]\s*\)`),
  ].filter(Boolean);
}

/**
 * Returns whether code gives a value to what one of the references names, directly or through a variable.
 * @param {string} code
 * @param {unknown[]} ways
 * @param {boolean} isList filling a list counts too
 */
function assigns(code, ways, isList) {
  if (!ways[0]) return false;
  const assignment = isList ? `(?:${ASSIGNMENT}|${CHOOSING})` : ASSIGNMENT;
  for (const found of code.matchAll(new RegExp(ways.join("|"), "g"))) {
    const end = found.index + found[0].length;
    const after = code.slice(end, end + NEARBY_CHARS);
    if (new RegExp("^" + assignment).test(after)) return true;
    const before = code.slice(Math.max(0, found.index - 100), found.index);
    const variable = /([\w$]+)\s*=[^=;,{\n]*$/.exec(before)?.[1];
    if (variable && new RegExp(String.raw`(?<![\w$])${escaped(variable)}${assignment}`).test(after))
      return true;
  }
  return false;
}

/**
 * Returns whether the page carries text for a control as data, such as `{"body": "Dear all"}`.
 * @param {string} code
 * @param {Control} control
 */
const carriesText = (code, { name }) =>
  new RegExp(String.raw`[{,]\s*["']?${escaped(name)}["']?\s*:\s*["'\x60][^"'\x60]`).test(code);

/**
 * Returns the code of the page's script files that are on this site. The browser's cache usually has them.
 * @param {HTMLScriptElement[]} scripts
 */
function fetchScripts(scripts) {
  const files = scripts
    .map(({ src }) => src)
    .filter((src) => src.startsWith(site.origin + "/") && !src.includes("/_webmcp/"));
  return Promise.all(
    files.slice(-MAX_SCRIPT_FILES).map((src) =>
      fetchFromSite(src)
        .then((response) => (response.ok ? response.text() : ""))
        .catch(() => ""),
    ),
  );
}

/**
 * Throws if the call leaves out an empty field that a script would have filled.
 * @param {Document} page
 * @param {Control[]} controls the form's, before any change
 * @param {Change[]} changes
 * @param {Map<string, string>} argumentsByField
 * @param {(control: Control) => boolean} hasValue whether the record is known to have one
 */
export async function refuseScriptedBlanks(page, controls, changes, argumentsByField, hasValue) {
  const isEdit = holdsText(controls);
  const blanks = blanksOf(controls, changes).filter(
    (control) =>
      isEdit || control.type == "textarea" || argumentsByField.has(control.name) || hasValue(control),
  );
  if (!blanks[0]) return;

  const scripts = [...page.querySelectorAll("script")].filter(({ type }) => type != "application/ld+json");
  const onLoad = page.querySelector("body")?.getAttribute("onload") ?? "";
  const inline = [onLoad, ...scripts.map(({ text }) => text)].join(";\n");
  /** @param {Control} control */
  const isArgument = ({ name }) => argumentsByField.has(name);
  /** @param {Control} control */
  const isList = ({ localName }) => isEdit && localName == "select";
  /** @param {Control} control */
  const isFilledByPage = (control) =>
    [...control.attributes].some(({ name, value }) => value && BINDING.test(name)) ||
    assigns(inline, references(control, true, true), isList(control)) ||
    ((control.type == "textarea" || (isEdit && isArgument(control))) && carriesText(inline, control));
  /** @type {(control: Control, code: string) => boolean} */
  const isFilledByFile = (control, code) => {
    const isSmall = code.length < SMALL_FILE_CHARS;
    const mayHoldText = isArgument(control) || (isEdit && control.type == "textarea");
    return assigns(code, references(control, isEdit || isSmall, isSmall && mayHoldText), isList(control));
  };

  let filled = blanks.find(isFilledByPage);
  if (!filled) {
    const files = await fetchScripts(scripts);
    filled = blanks.find((control) => files.some((code) => isFilledByFile(control, code)));
  }
  if (!filled && scripts.some(({ src }) => !src.includes("/_webmcp/")))
    filled = blanks.find((control) => hasValue(control) || (isEdit && awaitsScript(control)));
  if (!filled) return;

  const problem = `The page's script fills the field ${filled.name}, so its present value is not known`;
  const argument = argumentsByField.get(filled.name);
  throw argument
    ? invalid(`${problem}. Give ${argument} too, with its whole value.`)
    : failure("rejected", `${problem} and would be lost. The site's owner can add it to input or fixed.`);
}
