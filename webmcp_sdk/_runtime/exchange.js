// Sends a call, recovers a lost answer, and follows redirects.

import { broken, failure } from "./failure.js";
import { catalog, isObject, sleep, untilAborted } from "./site.js";

const MAX_HOPS = 9;
/** With pauses that double from 100 ms, a write outlasts a worker's restart. */
const WRITE_RETRIES = 6;

/**
 * @param {Tool} tool
 * @param {Outgoing} request
 * @param {Call} call
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function exchange(tool, request, call, signal) {
  let hop = 0;
  let [result, flags] = await send(tool, request, call, signal, hop);
  while (flags.includes("redirect")) {
    const target = new URL(result.redirect, request._url);
    // By host: behind a proxy, an app often takes its own scheme for http.
    if (target.host != location.host) return { redirect: target.href };
    if (++hop > MAX_HOPS) throw broken(tool, "server_error", "The site redirects in a circle.");
    const url = location.origin + target.pathname + target.search;
    request = { ...request, _url: url, ...(!result.keepMethod && { _method: "GET", _body: undefined }) };
    [result, flags] = await send(tool, request, call, signal, hop);
    // Another server has the page. What it answers says nothing about the call.
    if (!flags) return { page: target.pathname };
  }
  call._isBarePage = !hop && flags.includes("page");
  return result;
}

/**
 * A re-sent request has the same id, so the server runs it at most once.
 * @param {Tool} tool
 * @param {Outgoing} request
 * @param {Call} call
 * @param {AbortSignal} signal
 * @param {number} hop
 * @returns {Promise<[result: Result, flags: string]>}
 */
async function send(tool, request, call, signal, hop) {
  for (let retry = 0; ; retry++) {
    signal.throwIfAborted();
    const sent = Date.now();
    const age = call._firstSent ? Math.max(sent - call._firstSent, 1) : 0;
    const headers = new Headers(request._headers);
    for (const [name, value] of Object.entries({
      Tool: tool.name,
      Revision: tool.revision,
      Call: call._id,
      Journey: call._journey,
      Index: call._index,
      Page: call._page,
      ...(tool.once && { Age: age }),
      ...(hop && { Hop: hop }),
    })) {
      headers.set("WebMCP-" + name, value + "");
    }
    call._firstSent ??= sent;
    call._dispatched = true;

    let lost = broken(tool, "network", "The connection to the site failed.");
    try {
      const response = await fetch(request._url, {
        method: request._method,
        body: request._body,
        headers,
        signal,
        cache: "no-store",
        redirect: "manual",
      });
      const flags = response.headers.get("WebMCP-Answer") ?? "";
      lost = await (flags ? response.json() : foreignResult(tool, response, age));
      const ended = response.headers.get("WebMCP-Ended");
      if (ended && !hop) call._ended = sent - +ended;
      // A gateway's error is worth asking again. Any other foreign answer may be the endpoint's own, reached
      // without the ledger because a proxy dropped the headers: asking again would run it again.
      const isOpen = flags ? flags.includes("unsure") : response.status > 500;
      if (!isOpen) {
        call._flags += flags;
        return [lost, flags];
      }
    } catch {}
    signal.throwIfAborted();
    if (retry >= (tool.annotations.readOnlyHint ? 1 : WRITE_RETRIES)) throw lost;
    await untilAborted(sleep(100 * 2 ** retry), signal);
  }
}

/** @type {Record<number, string>} Status 0 is a redirect, which a gateway sends to have the visitor sign in. */
const FOREIGN_CODES = {
  0: "unauthenticated",
  401: "unauthenticated",
  403: "forbidden",
  404: "not_found",
  429: "rate_limited",
};

/**
 * The answer came from a proxy, a cache or another server, and not through the SDK.
 * @param {Tool} tool
 * @param {Response} response
 * @param {number} age above 0 if an earlier request may have arrived
 */
async function foreignResult(tool, response, age) {
  const { ok, status, headers } = response;
  const type = headers.get("Content-Type");
  // A cache may hold the JSON of a read. Anything else may be a maintenance page, or a connection cut short.
  if (ok && tool.annotations.readOnlyHint && type?.includes("json")) {
    const text = await response.text();
    /** @type {(key: string, value: any, context?: {source: string}) => unknown} */
    const exactly = (_, value, context) =>
      /^-?\d{16,}$/.test(context?.source + "") && !Number.isSafeInteger(value) ? context?.source : value;
    const value = JSON.parse(text, exactly);
    if (text.length <= catalog.maxResultChars) return isObject(value) ? value : { result: value };
  }
  const code = FOREIGN_CODES[status] ?? (ok || status > 499 ? "unavailable" : "rejected");
  const reason = `A proxy or a cache answered with status ${status || 302}.`;
  const wasRefused = !ok && status < 500 && !age && (type || !status);
  return wasRefused ? failure(code, reason, "failed") : broken(tool, code, reason);
}
