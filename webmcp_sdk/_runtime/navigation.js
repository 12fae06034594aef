// Shows the person what the agent did, but only after the agent has its result.

import { fill } from "./template.js";
import { announce, asText, briefly, catchUpWithBrowser, pageRoot, sleep, traffic } from "./site.js";

/** For the rest of a result's way to the agent, which the page cannot see. */
const DELIVERY_MILLISECONDS = 100;
/** A download, a 204 or a refused prompt leaves the page where it is. */
const STAYED_MILLISECONDS = 3000;

/** @type {string} */
let destination;

/**
 * @param {Tool} tool
 * @param {string} template
 * @param {Values[]} sources
 */
export async function navigateAfterResult(tool, template, sources) {
  let missing;
  const path = fill(template, sources, (value, name) => {
    if (value == null) missing = name;
    return encodeURIComponent(asText(value).toWellFormed());
  });
  if (missing) {
    return console.warn(
      `WebMCP: ${tool.name} did not navigate: no result field or argument fills {${missing}}.`,
    );
  }
  const url = location.origin + pageRoot + path;
  if (!announce("navigate", { tool: tool.name, url })) return;
  destination = url;
  if (traffic._navigating) return;
  traffic._navigating = true;
  while (traffic._callsInFlight) await sleep(1);
  // A result is lost if its page leaves first, and a busy browser outlasts any fixed pause.
  await briefly(catchUpWithBrowser());
  await sleep(DELIVERY_MILLISECONDS);
  const staysInDocument =
    destination.includes("#") && destination.split("#")[0] == location.href.split("#")[0];
  location.assign(destination);
  if (!staysInDocument) await sleep(STAYED_MILLISECONDS);
  traffic._navigating = false;
}
