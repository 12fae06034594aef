// One call, from the agent's arguments to its result.

import { followCall } from "./after-call.js";
import { maskValues, noteHeadersLeftOut, watchValues, withNote } from "./site-values.js";
import { ownScriptRun } from "./own-script.js";
import { readArguments } from "./arguments.js";
import { runHandler } from "./client-tools.js";
import { confirmCall } from "./confirm.js";
import { noteCutValues, refuseCutValues, takeCursor } from "./cut-results.js";
import { exchange } from "./exchange.js";
import { DRIFT, broken, failure } from "./failure.js";
import { hasAny } from "./flags.js";
import { rememberRead } from "./form-version.js";
import { takeIntent } from "./intent.js";
import { beginCall, report, withState } from "./journey.js";
import { refuseMasks, unmaskedResults } from "./masks.js";
import { navigateAfterResult } from "./navigation.js";
import { finishWrite, isGuarded, writeOnce } from "./once.js";
import { pageValues, refreshTools } from "./registry.js";
import { takeRepeat } from "./repeat-argument.js";
import { prepareRequest } from "./request.js";
import { announce, briefly, catchUpWithBrowser, traffic, untilAborted } from "./site.js";
import { chooseFiles } from "./uploads.js";

export { readPageLog } from "./page-calls.js";

export { headersOutsideCalls } from "./site-values.js";

ownScriptRun().then(watchValues);

/**
 * Runs an agent's call, reports it, and returns its result. Always resolves: a thrown error's message would
 * never reach the agent.
 * @param {Tool} tool
 * @param {unknown} input
 * @param {AbortSignal} cancel
 * @returns {Promise<Result>}
 */
export async function execute(tool, input, cancel = new AbortController().signal) {
  const call = beginCall(tool);
  const departures = traffic.departures;
  const isRead = tool.annotations.readOnlyHint;
  traffic.callsInFlight++;
  let result = await perform(call, input, pageValues(tool), cancel);

  const flags = call.flags;
  const failed = result.isError ? result : undefined;
  if (!call.isRecorded) {
    report(call, {
      outcome: failed?.outcome ?? (!isRead && result.outcome == "unconfirmed" ? "unconfirmed" : "ok"),
      code: failed?.code,
      chars: JSON.stringify(result).length,
      sent: !!call.firstSent,
      ...(failed?.code == "unavailable" && call.readHasDrift && { drift: "selector" }),
      .../** @type {any} */ (result)[DRIFT],
    });
  }
  if (flags.has("replay")) result = { ...result, replayed: true };
  if (isRead && !failed) {
    noteCutValues(call, result);
    rememberRead(call, result);
    withState((state) => (state.read = call.started));
  }

  const unmasked = unmaskedResults.get(call);
  const forPage = unmasked ? { ...unmasked, ...(result.replayed && { replayed: true }) } : result;
  result = noteHeadersLeftOut(call, maskValues(call, result));
  if (call.couldNotSave)
    result = withNote(result, "The call worked, but the browser refused to store its answer.");

  // Before the tools are refreshed: the page may take a token from it, which the refresh then carries.
  announce("result", {
    tool: tool.name,
    arguments: call.values,
    result: structuredClone(forPage),
    ...(call.response !== undefined && { response: call.response }),
  });
  const refreshed =
    call.dispatched && (!isRead || failed || hasAny(flags, "cookies", "page", "split"))
      ? briefly(followCall(call))
      : flags.has("stale") && refreshTools();
  if (!call.signal?.aborted) await refreshed;

  if (tool.navigate && !failed && !flags.has("stay")) {
    result = navigateAfterResult(result, tool, tool.navigate, [forPage, call.values]);
  }
  // Chromium never tells of a cancellation that arrives after the result has left.
  if (tool.once) await briefly(catchUpWithBrowser());
  if (!isRead) await briefly(finishWrite(call, result, !cancel.aborted && departures == traffic.departures));
  traffic.callsInFlight--;
  return result;
}

/**
 * Checks the arguments, and sends the request or runs the handler. Never rejects.
 * @param {Call} call
 * @param {unknown} input
 * @param {Values | undefined} fromPage undefined if this page does not offer the tool
 * @param {AbortSignal} cancel
 * @returns {Promise<Result>}
 */
async function perform(call, input, fromPage, cancel) {
  const tool = call.tool;
  call.performRead = (read, values, signal) => perform(read, values, {}, signal);
  try {
    if (traffic.navigating || !fromPage) {
      const code = traffic.navigating ? "navigating" : "unavailable";
      throw failure(code, "The page is changing. List the tools and call again.");
    }
    const given = takeRepeat(call, takeCursor(call, takeIntent(call, input ?? {})));
    call.values = readArguments(call, given, /** @type {Values} */ (fromPage));
    if (!tool.annotations.readOnlyHint) {
      refuseCutValues(call);
      refuseMasks(call);
    }
    const build = tool.client ? undefined : prepareRequest(call);
    if (tool.uploads) call.files = await chooseFiles(call, tool.uploads, cancel);
    const startTimer = () =>
      (call.signal = AbortSignal.any([AbortSignal.timeout(Math.ceil(tool.timeout * 1000)), cancel]));
    /** @type {WriteSteps} */
    const steps = {
      async confirm() {
        if (!tool.confirm) return;
        call.signal = cancel; // the time that the person takes does not count
        await confirmCall(call, tool.confirm, cancel);
        startTimer();
      },
      build: (skipsForm) =>
        untilAborted(/** @type {NonNullable<typeof build>} */ (build)(skipsForm), call.signal),
    };
    startTimer();
    if (isGuarded(tool)) return await writeOnce(call, steps);
    await steps.confirm();
    return await (build ? exchange(call, await steps.build()) : runHandler(call));
  } catch (/** @type {any} */ thrown) {
    if (thrown?.isError) return thrown;
    if (cancel.aborted) return broken(call, "cancelled", "The call was cancelled.");
    if (call.signal?.aborted) return broken(call, "timeout", `No answer came in ${tool.timeout} seconds.`);
    return broken(call, "unavailable", "The page could not make the call.");
  }
}
