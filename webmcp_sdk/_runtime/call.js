// One call, from the agent's arguments to its result.

import { readArguments } from "./arguments.js";
import { runHandler } from "./client-tools.js";
import { askPerson } from "./confirm.js";
import { csrfToken, distrustToken } from "./csrf.js";
import { exchange } from "./exchange.js";
import { broken, failure } from "./failure.js";
import { beginCall, holdPending, randomId, releasePending, report, withState } from "./journey.js";
import { navigateAfterResult } from "./navigation.js";
import { REFRESH_MILLISECONDS, pageValues, refreshTools, tellOtherTabs } from "./registry.js";
import { prepareRequest } from "./request.js";
import { announce, catalog, ignore, traffic, untilAborted } from "./site.js";

/** @param {Result} result */
const isUnknown = (result) => result.isError && result.outcome == "unknown";

/**
 * Always resolves: a thrown error's message would never reach the agent.
 * @param {Tool} tool
 * @param {unknown} input
 * @param {AbortSignal} [cancel]
 * @returns {Promise<Result>}
 */
export async function execute(tool, input, cancel) {
  const call = beginCall();
  const departures = traffic._departures;
  const isRead = tool.annotations.readOnlyHint;
  /** @type {Values} */
  let values = {};
  /** @type {Result} */
  let result;
  /** @type {AbortSignal | undefined} */
  let signal = cancel;
  traffic._callsInFlight++;
  try {
    if (traffic._navigating)
      throw failure("navigating", "The page is changing. List the tools and call again.");
    const fromPage = pageValues(tool);
    if (!fromPage) throw failure("unavailable", "The page is changing. List the tools and call again.");
    values = readArguments(tool, input ?? {}, fromPage, call);
    const finishRequest = tool.method && prepareRequest(tool, values, call);
    cancel?.throwIfAborted();
    if (tool.confirm && !(await askPerson(tool, tool.confirm, values, cancel))) {
      cancel?.throwIfAborted();
      throw failure("declined", "The person declined. Do not repeat the call unless they ask.");
    }
    // The time that the person takes does not count.
    signal = AbortSignal.any([
      AbortSignal.timeout(Math.ceil(tool.timeout * 1000)),
      ...(cancel ? [cancel] : []),
    ]);
    result = !finishRequest
      ? await runHandler(tool, values, call, signal)
      : await callEndpoint(tool, values, await untilAborted(finishRequest(), signal), call, signal);
  } catch (/** @type {any} */ thrown) {
    const [code, reason] = cancel?.aborted
      ? ["cancelled", "The call was cancelled."]
      : signal?.aborted
        ? ["timeout", `No answer came in ${tool.timeout} seconds.`]
        : ["unavailable", "The page could not make the call."];
    result = thrown?.isError ? thrown : call._dispatched ? broken(tool, code, reason) : failure(code, reason);
  }

  const flags = call._flags;
  const failed = result.isError ? result : undefined;
  if (!flags || flags.includes("mismatch")) {
    const facts = {
      outcome: failed?.outcome ?? "ok",
      code: failed?.code,
      chars: JSON.stringify(result).length,
    };
    report(tool.name, call, { ...facts, sent: !!call._firstSent });
  }
  if (call._dispatched && (!isRead || failed || /cookies|page/.test(flags))) {
    distrustToken();
    const refreshed = (catalog.perVisitor || flags.includes("stale")) && refreshTools();
    const told = Promise.resolve(refreshed).then(tellOtherTabs);
    // A sign-in may have changed the token, and the person is about to use the forms on this page.
    const renewed = !tool.navigate && flags.includes("cookies") && csrfToken(false);
    if (!signal?.aborted)
      await untilAborted(Promise.all([told, renewed]), AbortSignal.timeout(REFRESH_MILLISECONDS)).catch(
        ignore,
      );
  }
  if (flags.includes("replay")) result = { ...result, replayed: true };
  if (isRead && !result.isError) withState((state) => (state.read = call._started));

  announce("result", { tool: tool.name, arguments: values, result: structuredClone(result) });
  // A page that a write answers with may be a form's error page, which is no success.
  if (tool.navigate && !result.isError && (isRead || !call._isBarePage)) {
    navigateAfterResult(tool, tool.navigate, [result, values]);
  }
  const delivered = !cancel?.aborted && departures == traffic._departures;
  releasePending(call, delivered && !isUnknown(result));
  traffic._callsInFlight--;
  return result;
}

/**
 * A write whose result the agent never saw keeps its id, so that repeating it cannot run it twice.
 * @param {Tool} tool
 * @param {Values} values
 * @param {Outgoing} request
 * @param {Call} call
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function callEndpoint(tool, values, request, call, signal) {
  const isRepeat = tool.once && holdPending(tool, values, call);
  const result = await exchange(tool, request, call, signal);
  if (!isRepeat || !isUnknown(result)) return result;

  // Secrets are not part of the digest, so a sign-in with another password only looks like a repeat.
  const isAnotherCall = tool.sensitive && call._flags.includes("mismatch");
  const hasCheckedSince = withState((state) => state.read >= (call._ended ?? Infinity));
  if (!isAnotherCall && !hasCheckedSince) return result;
  releasePending(call, true);
  call._id = randomId();
  call._flags = "";
  call._firstSent = call._ended = undefined;
  return callEndpoint(tool, values, request, call, signal);
}
