// Sends a call, recovers a lost answer, and follows redirects.

import { takeSaves } from "./saving.js";
import { STATUS_CODES, broken, failure } from "./failure.js";
import { flagsOf, hasAny } from "./flags.js";
import { mayHoldSecret, unmaskedResults } from "./masks.js";
import { base, catalog, fetchFromSite, ignore, isObject, site, sleep, untilAborted } from "./site.js";

const MAX_HOPS = 9;
/** With pauses that double from 100 ms, a write outlasts a worker's restart. */
const WRITE_RETRIES = 6;
/** How often a balancer may pick a host with another ledger. */
const MAX_WRONG_HOSTS = 30;

/**
 * @param {Call} call
 * @param {Outgoing} request
 * @returns {Promise<Result>}
 */
export async function exchange(call, request) {
  let hop = 0;
  let extra = {};
  let [result, flags] = takeSaves(call, await send(call, request, hop));
  while (flags.has("redirect")) {
    extra = { ...extra, ...result.extra };
    // The server has told the outcome of a write, and recorded it. The landing page can only add to that.
    const isDecided = !flags.has("open");
    const { fallback } = result;
    const target = new URL(result.redirect, request.url);
    /** @type {Result} */
    let landing = { redirect: target.href };
    flags = new Set();
    // By host: behind a proxy, an app often takes its own scheme for http.
    if (target.host == site.host) {
      landing = { page: target.pathname };
      const url = site.origin + target.pathname + target.search;
      request = { ...request, url, ...(!result.keepMethod && { method: "GET", body: undefined }) };
      try {
        if (++hop > MAX_HOPS) throw broken(call, "server_error", "The site redirects in a circle.");
        [result, flags] = takeSaves(call, await send(call, request, hop));
      } catch (problem) {
        if (!isDecided) throw problem;
      }
      if (isDecided && result.isError) flags = new Set();
    }
    if (flags.size) continue;
    // Another server has the page. What it answers says nothing about the call.
    if (fallback?.isError) throw fallback;
    // The address is in `fallback` too if it has a secret, with a mask.
    result = { ...landing, ...fallback };
    if (fallback?.redirect) unmaskedResults.set(call, { ...result, ...landing });
  }
  if (flags.has("masked")) {
    unmaskedResults.set(call, { ...result.response.result, ...(!result.result.isError && extra) });
    result = { result: result.result, response: result.response.response };
  }
  if (flags.has("split")) ({ result, response: call.response } = result);
  return result.isError ? result : { ...result, ...extra };
}

/**
 * Asks which ledger the site has, and whether the call is in it. Throws a failure if it does not say.
 * @param {Call} call
 * @param {Outgoing} request the call's own, whose headers a gateway may want
 * @param {string} [query] "?close" keeps a call that is not in it from ever running
 */
export async function askLedger(call, { headers }, query = "") {
  const [answer] = await send(call, { url: base + "/_webmcp/ledger" + query, method: "POST", headers });
  if (answer.isError) throw answer;
  return answer;
}

/**
 * @param {Call} call
 * @param {Outgoing} request
 * @param {string} [query]
 * @returns {Promise<boolean | void>} undefined if the call's own ledger does not answer
 */
const isEntered = (call, request, query) =>
  askLedger(call, request, query).then(
    ({ ledger, entered }) => (ledger == call.ledger ? entered : undefined),
    ignore,
  );

/**
 * Asks the ledger to compare the call with an earlier write. The request has the call's own address, and so
 * its cookies, but it has no body and never reaches the endpoint.
 * @param {Call} call with the earlier write's ledger, and a digest for that write's id
 * @param {Outgoing} request
 * @param {string} earlierId
 * @returns {Promise<Comparison>}
 */
export async function lookUp(call, request, earlierId) {
  const question = {
    Tool: call.tool.name,
    Call: call.id,
    Lookup: earlierId,
    Ledger: call.ledger,
    Digest: call.digest,
  };
  const [answer] = await send(call, { ...request, body: undefined, question });
  return answer;
}

/**
 * Sends one request, and retries it until it has a final response. A re-sent request has the same id, so the
 * server runs it at most once.
 * @param {Call} call
 * @param {Outgoing} request
 * @param {number} [hop] undefined for a question to the ledger, which is no part of the call
 * @returns {Promise<[result: Result, flags: Flags]>}
 */
async function send(call, request, hop) {
  const { tool, signal } = call;
  const isQuestion = hop === undefined;
  for (let retries = 0, wrongHosts = 0; ;) {
    signal.throwIfAborted();
    const sent = Date.now();
    const age = call.firstSent ? Math.max(sent - call.firstSent, 1) : 0;
    const headers = new Headers(request.headers);
    const own = isQuestion
      ? (request.question ?? { Asks: call.id })
      : {
          Tool: tool.name,
          Revision: tool.revision,
          Call: call.id,
          Journey: call.journey,
          Index: call.index,
          Page: call.page,
          Ledger: call.ledger,
          "Ledger-Time": call.ledgerTime,
          Digest: call.digest,
          Continue: call.cursor,
          Within: call.within,
          Intent: call.intent && encodeURIComponent(call.intent),
          ...(tool.once && { Age: age }),
          ...(hop && { Hop: hop, Secrets: call.bodySecrets }),
          ...(call.flags.has("valid") && { Settled: "form" }),
          ...(call.flags.has("settled") && { Settled: 1 }),
        };
    for (const [name, value] of Object.entries(own))
      if (value != null) headers.set("WebMCP-" + name, value + "");
    if (!isQuestion) {
      call.firstSent ??= sent;
      call.dispatched = true;
    }

    let result = broken(call, "network", "The connection to the site failed.");
    let isOtherLedger;
    try {
      const response = await fetchFromSite(request.url, {
        method: request.method,
        body: request.body,
        referrer: request.referrer,
        headers,
        signal,
        cache: "no-store",
        redirect: "manual",
      });
      /** @param {string} name */
      const header = (name) => response.headers.get("WebMCP-" + name) ?? "";
      const flags = flagsOf(response);
      // Otherwise a cache has given another call's answer.
      if (call.id.startsWith(header("For"))) {
        result = await (flags.size
          ? response.json()
          : foreignResult(call, request, response, !age && hop == 0));
        // From now, not from `sent`: after a slow trip, a read from before the write would seem later.
        if (hop == 0) call.ended = header("Ended") ? Date.now() - +header("Ended") : undefined;
        if (header("Cut")) call.cutPaths = JSON.parse(header("Cut"));
        isOtherLedger = flags.has("elsewhere");
        // A gateway's error is worth asking again. Any other foreign answer may be the endpoint's own, reached
        // without the ledger because a proxy dropped the headers: asking again would run it again.
        const mayChange = isOtherLedger
          ? ++wrongHosts <= MAX_WRONG_HOSTS
          : flags.size
            ? flags.has("unsure")
            : response.status > 500;
        if (!mayChange) {
          for (const flag of flags) call.flags.add(flag);
          if (flags.size && !isQuestion && !hasAny(flags, "open", "mismatch", "unsure"))
            call.isRecorded = true;
          return [result, flags];
        }
      }
    } catch {}
    signal.throwIfAborted();
    if (!isOtherLedger && ++retries > (tool.annotations.readOnlyHint ? 1 : WRITE_RETRIES)) throw result;
    await untilAborted(sleep(isOtherLedger ? 20 : 50 * 2 ** retries), signal);
  }
}

/**
 * Returns the result for a response that came from a proxy, a cache or another server, and not through the
 * SDK.
 * @param {Call} call
 * @param {Outgoing} request
 * @param {Response} response
 * @param {boolean} isFirst the script has sent no other request for this call
 */
async function foreignResult(call, request, response, isFirst) {
  const { ok, status, headers } = response;
  const tool = call.tool;
  const type = headers.get("Content-Type");
  // A cache may hold the JSON of a read. Anything else may be a maintenance page, or a connection cut short.
  if (ok && tool.annotations.readOnlyHint && !tool.shaped && type?.includes("json")) {
    const text = await response.text();
    /** @type {(key: string, value: any, context?: {source: string}) => unknown} */
    const exactly = (_, value, context) =>
      /^-?\d{16,}$/.test(context?.source + "") && !Number.isSafeInteger(value) ? context?.source : value;
    const value = JSON.parse(text, exactly);
    if (text.length <= catalog.maxResultChars && !mayHoldSecret(text))
      return isObject(value) ? value : { result: value };
  }
  const code = STATUS_CODES[status] ?? (ok || status > 499 ? "unavailable" : "rejected");
  const reason = `A proxy or a cache answered with status ${status || 302}.`;
  const wasRefused = isFirst && !ok && status < 500 && (type || !status);
  // What was refused may be Chromium's own copy of a request that ran, or is still on its way.
  return wasRefused && (!tool.once || (await isEntered(call, request, "?close")) === false)
    ? failure(code, reason, "failed")
    : broken(call, code, reason);
}
