// Decides whether a page without the tool's form shows that the site has changed.

import { drifted } from "./failure.js";
import { wireName } from "./form-changes.js";

/** A missing record, a visitor who is signed out and a closed thread all leave a page without its form. */
const ORDINARY_REASON =
  /not (be )?found|(does not|doesn.t|no longer) exists?|\bno such\b|\b(is|are) (\w+ )?(empty|closed|locked)|permission|(please|must|need to) (be )?(log|sign)|(log|sign) ?in to\b/i;

/**
 * Marks the refusal of a call whose form's page answered with an error. A 404 may be for a missing record.
 * @param {Result} refusal
 * @param {Tool} tool
 * @param {number} status
 */
export const withPageDrift = (refusal, tool, status) =>
  (status == 404 || status == 410) && !tool.ownPage && !tool.formPage?.includes("{")
    ? drifted(refusal, "route")
    : refusal;

/**
 * Marks the refusal of a call whose page has no form for it, unless there is an ordinary reason for that.
 * @param {Result} refusal
 * @param {import("./form-choice.js").FormChoice} choice
 * @param {boolean} wasRedirected
 */
export function withFormDrift(refusal, choice, wasRedirected) {
  const { tool, page } = choice;
  if (
    tool.ownPage ||
    wasRedirected ||
    (tool.errors && page.querySelector(tool.errors)?.textContent?.trim())
  ) {
    return refusal;
  }
  const [lacked] = tool.formSelector ? [] : choice.lackedByNearest();
  if (lacked)
    return drifted(
      refusal,
      "field",
      choice.arguments.find((name) => wireName(tool, name) == lacked),
    );
  const content = /** @type {Element | undefined} */ (
    (page.querySelector("main") ?? page.body)?.cloneNode(true)
  );
  for (const part of content?.querySelectorAll("script, style, nav, footer, aside, form") ?? [])
    part.remove();
  return ORDINARY_REASON.test(content?.textContent ?? "") ? refusal : drifted(refusal, "form");
}
