// Has the site's server mask the secrets in a client tool's result, since only it has the scrubber.
//
// A result leaves the browser only if it shows a sign of a secret. The server keeps nothing of it.

import { sized } from "./client-results.js";
import { failure } from "./failure.js";
import { unmaskedResults } from "./masks.js";
import { base, catalog, fetchFromSite, isObject } from "./site.js";

/** A longer result is cut to size first. _core/results/client_results.py has the same limit. */
const MOST_CHARS = 60_000;
const WITHHELD = "it may hold a secret, and the site could not be reached to mask it.";

/** Wider than the scrubber's rules, in _core/scrubbing/. They are tried on text with its words set apart. */
const SIGNS = [
  /(pass[ _-]?(w(or)?d|wort|phrase|code)|kennwort|wachtwoord|contrase[nñ]a|senha|mot.?de.?passe|lösenord|hasło|пароль|密[码碼]|パスワード|비밀번호)/i,
  /(secret|token|nonce|credential|[cx]srf|sectok|sess(ion)?[ _-]?id|authorization|bearer|private.key)s?(?![a-z])/i,
  /(?<![a-z])((user|db|smtp|admin|new|old|current|login|ftp)?pass|pwd?|pin|t?otp|cv[vc]|ssn|jwt|o?auth|session|sid|signature|salt|cookie)(hash)?s?(?![a-z])/i,
  /(api|secret|priv|private|access|signing|encryption|master|sess|session|auth|consumer|webhook|recovery|activation|hmac|aes|reset|admin|root|server|deploy|shared|subscription|openai|anthropic|stripe|sendgrid|mailgun|twilio|aws).?key/i,
  /(security|otp|mfa|recovery|backup|verification|reset|seed).?(code|answer|phrase|seed|number)|(card|cc).?number|credit.?card/i,
  /[?&#;][\w.%[\]$-]*(key|sig|hmac|otk|code|ticket)[\w.%[\]$-]{0,20}=|%3[DF]|:\/\/[^\s/"]*:[^\s/"]*@|(?<![a-z])(reset|magic)[^\s"]{0,200}\//i,
];
const FORMATS =
  /eyJ[\w-]{4}|\$(2[abxy]|[156yPHS]|apr1)\$|argon2|scrypt|pbkdf2|\b([sr]k_|sk-|whsec_|gh[pousr]_|github_pat|glpat-|npm_|hf_|shpat_|dop_v1_|pypi-|ya29\.|SG\.|xox.-|A[KS]IA[A-Z\d]{16})|hooks\.slack|api\/webhooks|telegram\.org\/bot/;

/**
 * Returns the handler's result without its secrets, and cut to size.
 * @param {Call} call
 * @param {Result} result
 * @returns {Promise<Result>}
 */
export async function maskedAndSized(call, result) {
  const isLong = JSON.stringify(result).length > MOST_CHARS;
  const real = isLong ? sized(call, result) : result;
  const text = JSON.stringify(real);
  const names = call.tool.sensitive ?? [];
  const echoes = textsUnder(call.values, names).filter((secret) =>
    text.includes(JSON.stringify(secret).slice(1, -1)),
  );
  let shown = real;
  if (echoes[0] || hasSign(call.tool.name, text)) {
    shown = await askServer(call, real, echoes).catch(() => withheld(call, real));
  }
  if (shown != real) unmaskedResults.set(call, result);
  return isLong ? shown : sized(call, shown);
}

/**
 * @param {string} toolName
 * @param {string} text
 */
function hasSign(toolName, text) {
  // The script does not know the site's own rules. The catalog's tool is `shaped` if there are any.
  const hasOwnRules = catalog.tools.some(({ name, shaped }) => name == toolName && shaped);
  const words = text.replace(/\\[nrt]/g, " ");
  const parted = words.replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4");
  const hasValues = /[:,[]["\d-]/.test(text);
  return hasValues && (hasOwnRules || FORMATS.test(words) || SIGNS.some((sign) => sign.test(parted)));
}

/**
 * Returns the texts that the arguments have under these names, at any depth.
 * @type {(value: unknown, names: string[], isInside?: boolean) => string[]}
 */
const textsUnder = (value, names, isInside = false) =>
  value && typeof value == "object"
    ? Object.entries(value).flatMap(([key, item]) => textsUnder(item, names, isInside || names.includes(key)))
    : isInside && typeof value == "string" && value
      ? [value]
      : [];

/**
 * @param {Call} call
 * @param {Result} result
 * @param {string[]} secrets
 * @returns {Promise<Result>} the same object, if it has no secret
 */
async function askServer({ tool, signal }, result, secrets) {
  const body = JSON.stringify({ tool: tool.name, result, secrets });
  const response = await fetchFromSite(base + "/_webmcp/mask", { method: "POST", body, signal });
  const { masked } = await response.json();
  if (masked !== null && !isObject(masked)) throw new TypeError();
  return masked ?? result;
}

/**
 * Returns a result with the same outcome, and none of the handler's data.
 * @param {Call} call
 * @param {Result} result
 * @returns {Result}
 */
function withheld({ tool }, result) {
  if (result.isError) return { ...result, error: `The page's reason is withheld: ${WITHHELD}` };
  const note = `The result is withheld: ${WITHHELD}`;
  if (tool.annotations.readOnlyHint) return failure("unavailable", note, "failed");
  return result.outcome == "unconfirmed"
    ? { outcome: result.outcome, note }
    : { note: `${note} The call ran: check what it did.` };
}
