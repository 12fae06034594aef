// Failures, in the shape that the agent gets. They are thrown inside the script, and returned at its edge.

/**
 * @param {string} code
 * @param {string} error
 * @returns {Result}
 */
export const failure = (code, error, outcome = "not_dispatched") => ({ isError: true, error, code, outcome });

/** The key under which a failure says how the site has changed. It is for the report: JSON leaves it out. */
export const DRIFT = Symbol();

/**
 * Marks a failure as the result of a change to the site.
 * @param {Result} problem
 * @param {"form" | "field" | "route"} drift
 * @param {string} [argument] the one that has no control
 * @returns {Result}
 */
export const drifted = (problem, drift, argument) => ({
  ...problem,
  [DRIFT]: { drift, argument: argument?.slice(0, 64) },
});

/**
 * Returns the failure for a call that got no proper response.
 * @param {Call} call
 * @param {string} code
 * @param {string} reason
 */
export const broken = (call, code, reason) =>
  !call.dispatched
    ? failure(code, reason)
    : call.tool.annotations.readOnlyHint
      ? failure(code, reason, "failed")
      : failure(code, reason + " It may have taken effect: check before repeating it.", "unknown");

/** @param {Result} result */
export const isUnknown = (result) => result.isError && result.outcome == "unknown";

/** @type {Record<number, string>} Status 0 is a redirect, which a gateway sends to have the visitor sign in. */
export const STATUS_CODES = {
  0: "unauthenticated",
  401: "unauthenticated",
  403: "forbidden",
  404: "not_found",
  429: "rate_limited",
};

/** @param {string} error */
export const invalid = (error) => failure("invalid_arguments", error);
