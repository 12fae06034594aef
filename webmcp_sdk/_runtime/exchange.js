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
    if (result.isError) {
      // The endpoint has run, whatever became of the page that it led to.
      return broken(
        tool,
        result.code,
        `The call led to ${target.pathname}. ${result.error}`.split(" It may")[0],
      );
    }
    if (!/redirect|page/.test(flags))
      result = { ...("page" in result ? { result } : result), page: target.pathname };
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
      const flags = response.headers.get("WebMCP-Answer");
      if (!flags && response.status < 500) return [await foreignResult(tool, response, age), ""];
      if (flags) {
        lost = await response.json();
        if (!flags.includes("unsure")) {
          const ended = response.headers.get("WebMCP-Ended");
          if (ended && !hop) call._ended = sent - +ended;
          call._flags = (call._flags ?? "") + flags;
          return [lost, flags];
        }
      } else {
        lost = broken(tool, "unavailable", `The site answered with status ${response.status}.`);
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
  if (!response.ok) {
    const code = FOREIGN_CODES[response.status] ?? "rejected";
    const reason = `The site answered with status ${response.status || 302}.`;
    return age ? broken(tool, code, reason) : failure(code, reason, "failed");
  }
  const type = response.headers.get("Content-Type") ?? "";
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk; text.length <= catalog.maxResultChars && (chunk = (await reader?.read())?.value);)
    text += chunk;
  reader?.cancel();
  if (!text) return { ok: true };
  if (!/json|plain/.test(type)) return { type };
  if (text.length > catalog.maxResultChars)
    return { type, truncated: "The result is too long. Narrow the call." };
  /** @type {(key: string, value: any, context?: {source: string}) => unknown} */
  const exactly = (_, value, context) =>
    Math.abs(value) >= 2 ** 53 && typeof value == "number" ? context?.source : value;
  const value = type.includes("json") ? JSON.parse(text, exactly) : text;
  return isObject(value) ? value : { result: value };
}
