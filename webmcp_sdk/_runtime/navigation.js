// Shows the person what the agent did, but only after the agent has its result.
//
// Leaving too early would lose the result. So the script waits for the calls in flight, then up to 3 seconds
// for the browser to take their results, and then 100 ms more. A call made in between is `navigating`.

import { fill } from "./template.js";
import { announce, asText, briefly, catchUpWithBrowser, pageRoot, sleep, traffic } from "./site.js";
import { hasUnsavedInput } from "./unsaved-input.js";

/** For the rest of a result's way to the agent, which the page cannot see. */
const DELIVERY_MILLISECONDS = 100;
/** A download, a 204 or a refused prompt leaves the page where it is. */
const STAYED_MILLISECONDS = 3000;

const STAYED_NOTE = "The page was not changed or reloaded, because the user has unsaved input in it.";

/** @type {string} */
let destination;

/**
 * Begins the navigation, unless it would lose what the person has entered.
 * @param {Result} result
 * @param {Tool} tool
 * @param {string} template
 * @param {Values[]} sources
 * @returns {Result} with a note, if the page stays for the person's sake
 */
export function navigateAfterResult(result, tool, template, sources) {
  let missing;
  const path = fill(template, sources, (value, name) => {
    if (value == null) missing = name;
    return encodeURIComponent(asText(value).toWellFormed());
  });
  if (missing) {
    console.warn(`WebMCP: ${tool.name} did not navigate: no result field or argument fills {${missing}}.`);
    return result;
  }
  const url = location.origin + pageRoot + path;
  const mustStay = () => hasUnsavedInput() && announce("stay", { tool: tool.name, url });
  if (mustStay()) {
    const key = "note" in result ? "webmcp_note" : "note";
    return { ...result, [key]: [result[key], STAYED_NOTE].filter(Boolean).join(" ") };
  }
  if (announce("navigate", { tool: tool.name, url })) leaveFor(url, mustStay);
  return result;
}

/**
 * @param {string} url
 * @param {() => boolean} mustStay asked again at the last moment, since the person may begin to type
 */
async function leaveFor(url, mustStay) {
  destination = url;
  if (traffic.navigating) return;
  traffic.navigating = true;
  while (traffic.callsInFlight) await sleep(1);
  // A result is lost if its page leaves first, and a busy browser outlasts any fixed pause.
  await briefly(catchUpWithBrowser());
  await sleep(DELIVERY_MILLISECONDS);
  const staysInDocument =
    destination.includes("#") && destination.split("#")[0] == location.href.split("#")[0];
  if (!mustStay()) {
    location.assign(destination);
    if (!staysInDocument) await sleep(STAYED_MILLISECONDS);
  }
  traffic.navigating = false;
}
