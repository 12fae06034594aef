// Shows the person what the agent did, but only after the agent has its result.

import { fill } from "./template.js";
import { announce, base, sleep, traffic } from "./site.js";

/** Chromium loses a result whose page navigates any sooner. */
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
  let complete = true;
  const path = fill(template, sources, (text) => {
    complete &&= text != null;
    return encodeURIComponent((text + "").toWellFormed());
  });
  if (!complete || !announce("navigate", { tool: tool.name, url: base + path })) return;
  destination = base + path;
  if (traffic._navigating) return;
  traffic._navigating = true;
  while (traffic._callsInFlight) await sleep(1);
  await sleep(DELIVERY_MILLISECONDS);
  const staysInDocument =
    destination.includes("#") && destination.split("#")[0] == location.href.split("#")[0];
  location.assign(destination);
  if (!staysInDocument) await sleep(STAYED_MILLISECONDS);
  traffic._navigating = false;
}
