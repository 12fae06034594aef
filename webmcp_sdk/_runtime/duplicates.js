// Decides whether a call is a duplicate of a write that has finished, and builds the result that says so.

import { canonicalJson, comparedValues, requestDigest } from "./digests.js";
import { askLedger, lookUp } from "./exchange.js";
import { failure } from "./failure.js";
import { readState } from "./journey.js";
import { offerRepeat } from "./repeat-argument.js";
import { GUARD_MILLISECONDS, base, fetchFromSite, ignore, isCrossOrigin, untilAborted } from "./site.js";
import { askAboutVisitor } from "./withdrawn-tools.js";

/**
 * The latest result of each client tool. No ledger has it, and browser storage must not.
 * @type {Map<string, {id: string, values: string, cookies: string, result: Result}>}
 */
const clientResults = new Map();

/**
 * @param {Call} call
 * @param {Result} result
 */
export function rememberClientResult(call, result) {
  const values = canonicalJson(comparedValues(call));
  clientResults.set(call.tool.name, { id: call.id, values, cookies: readableCookies(), result });
}

/**
 * Returns the result for a duplicate, or undefined if the call may run. In doubt, it is a duplicate.
 * @param {Call} call
 * @param {Write} write has the call's key
 * @param {WriteSteps} steps
 * @returns {Promise<Result | undefined>}
 */
export async function findDuplicate(call, write, steps) {
  if (Date.now() - (write.finished ?? write.sent) > GUARD_MILLISECONDS) return;
  const { verdict, earlier } = call.tool.client
    ? compareInPage(call, write)
    : await compareInLedger(call, write, steps).catch(() => /** @type {Comparison} */ ({}));
  if (verdict == "other_arguments" || verdict == "other_visitor") return;

  const seconds = Math.max(Math.round((Date.now() - write.sent) / 1000), 0);
  const fate = earlier
    ? "its result is in `earlier`"
    : write.finished
      ? "it did not fail. Its result cannot be shown again"
      : "it may have taken effect";
  const repeat = offerRepeat(call.tool, write.count + 1);
  const error = `An identical call was sent ${seconds} s ago, and ${fate}. Only if the user wants another, add ${repeat}.`;
  return { ...failure("duplicate", error), ...(earlier && { earlier }) };
}

/**
 * @param {Call} call
 * @param {Write} write
 * @param {WriteSteps} steps
 * @returns {Promise<Comparison>}
 */
async function compareInLedger(call, write, steps) {
  const question = { ...call, ledger: write.ledger, digest: await requestDigest(call, write.id) };
  const request = await steps.build(true);
  // This shows that the SDK is still there, so that the next request cannot reach the endpoint.
  await askLedger(question, request);
  const first = await lookUp(question, request, write.id);
  if (first.verdict != "other_visitor") return first;
  // A call that began while the write was in flight is a duplicate, whatever became of the cookies.
  if (call.started < (write.finished ?? 0)) return {};
  if (first.changes?.every((change) => write.navigatedChanges?.includes(change))) return {};
  // The change may be the work of a write that ran at the same time. Any later one has ended the guard.
  for (const other of readState().writes?.[base] ?? []) {
    if (!other.finished || other.id == write.id) continue;
    const { verdict } = await untilAborted(askAboutVisitor(other.id), call.signal);
    if (verdict == "other_arguments") return {};
  }

  // Some sites encrypt the session anew for every page. There, a changed cookie shows no change of visitor.
  const page = isCrossOrigin ? base + "/" : location.href;
  await fetchFromSite(page, { cache: "no-store", signal: call.signal }).then(
    (response) => response.body?.cancel(),
    ignore,
  );
  // Built again, since a token that is fetched may differ each time too.
  const second = await lookUp(question, await steps.build(true), write.id);
  if (second.verdict != "other_visitor") return second;
  return second.changes?.some((change) => first.changes?.includes(change)) ? second : {};
}

/**
 * @param {Call} call
 * @param {Write} write
 * @returns {Comparison}
 */
function compareInPage(call, write) {
  const kept = clientResults.get(call.tool.name);
  if (kept?.id != write.id) return {};
  if (kept.values != canonicalJson(comparedValues(call))) return { verdict: "other_arguments" };
  return kept.cookies == readableCookies() ? { verdict: "same", earlier: structuredClone(kept.result) } : {};
}

function readableCookies() {
  try {
    return document.cookie;
  } catch {
    return ""; // a sandboxed frame has none
  }
}
