// Failures, in the shape that the agent gets. They are thrown inside the script, and returned at its edge.

/**
 * @param {string} code
 * @param {string} error
 * @returns {Result}
 */
export const failure = (code, error, outcome = "not_dispatched") => ({ isError: true, error, code, outcome });

/**
 * A call that started and gave no proper answer.
 * @param {Tool} tool
 * @param {string} code
 * @param {string} reason
 */
export const broken = (tool, code, reason) =>
  tool.annotations.readOnlyHint
    ? failure(code, reason, "failed")
    : failure(code, reason + " It may have taken effect: check before repeating it.", "unknown");

/** @param {string} error */
export const invalid = (error) => failure("invalid_arguments", error);
