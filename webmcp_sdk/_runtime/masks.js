// The server masks the secrets in a result. This keeps a write from saving a mask in place of the secret.
//
// `ToolClient` has the same rule, in _toolkit/testing/masks.py.

import { failure } from "./failure.js";

const WHOLE_MASK = "***";
/** The mask in running text, in a URL's query or password, and in JSON that is sent as text. */
const MASK_IN_TEXT = /\*{3}\[masked\]\*{3}|[?&#;][\w.%[\]$-]+=\*{3}(?![\w*])|:\*{3}@|": ?"\*{3}"/;
/** Only a secret's field gets the whole mask. In these, three stars are Markdown's rule. */
const PROSE = /(body|text|content|comment|message|markdown|description|notes?|title|summary)$/i;
/** A coarse sign that JSON which the server never saw has something to mask. */
const MAY_HOLD_SECRET =
  /(pass|pwd|secret|token|(api|private|access|auth)[_-]?key|credential|nonce|[cx]srf|session|otp|cvv|"pin)\w*\\?["']?\s?[:=]|[?&](key|sig\w*)=|:\/\/[^\s/"]*:[^\s/"]*@|eyJ[\w-]+\.|PRIVATE KEY/i;

/** @type {WeakMap<Call, Result>} What a call's result would be without masks. It is for the page alone. */
export const unmaskedResults = new WeakMap();

/**
 * Throws a failure if an argument of a write holds a mask.
 * @param {Call} call
 */
export function refuseMasks({ values, invalid: invalidNames }) {
  for (const [name, value] of Object.entries(values)) {
    if (holdsMask(name, value)) {
      invalidNames.push(name);
      throw failure(
        "invalid_arguments",
        `${name}: holds the mask of a secret (***), and saving it would destroy the secret. ` +
          "Leave this out, or ask the user to make the change.",
      );
    }
  }
}

/** @type {(name: string, value: unknown) => boolean} */
function holdsMask(name, value) {
  if (typeof value == "string") {
    return value.trim() == WHOLE_MASK ? !PROSE.test(name) : MASK_IN_TEXT.test(value);
  }
  if (Array.isArray(value)) return value.some((item) => holdsMask(name, item));
  if (value === null || typeof value != "object") return false;
  return Object.entries(value).some(([key, item]) => MASK_IN_TEXT.test(key) || holdsMask(key, item));
}

/** @param {string} json */
export const mayHoldSecret = (json) => MAY_HOLD_SECRET.test(json);
