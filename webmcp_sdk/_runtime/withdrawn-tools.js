// Keeps a consequential tool listed after its own write has withdrawn it, as a checkout empties the cart.
// An agent that missed the result can then repeat the call, and learn what became of it.

import { isOffered, visitorHeaders } from "./page-values.js";
import { randomId } from "./journey.js";
import { GUARD_MILLISECONDS, base, catalog, fetchFromSite, ignore, isObject } from "./site.js";

/** In localStorage, since a new page must list its tools without waiting. */
const STORAGE_KEY = "webmcp-withdrawn " + base;
const DESCRIPTION = "Not available now. The same arguments as before give the result of the earlier call.";

/** @type {WithdrawnTool[]} Stands in where the page may not use storage. */
let kept = [];
/** @type {Map<string, {askedAt: Tool[], isAnothers?: boolean}>} What the ledger has said of each write. */
const owners = new Map();

/** @param {(tools: WithdrawnTool[]) => WithdrawnTool[]} change */
function changeKept(change) {
  try {
    kept = JSON.parse(localStorage[STORAGE_KEY]).filter(isObject);
  } catch {}
  const before = JSON.stringify(kept);
  kept = change(kept.filter(({ until }) => until > Date.now()));
  if (JSON.stringify(kept) == before) return kept;
  try {
    localStorage[STORAGE_KEY] = JSON.stringify(kept);
  } catch {}
  return kept;
}

/**
 * Returns the catalog's tools, and the withdrawn ones.
 * @param {() => void} onChange called when the ledger has said whose a withdrawn tool is
 */
export function listedTools(onChange) {
  if (!catalog.perVisitor) return catalog.tools;
  const offered = catalog.tools.filter(isOffered);
  const withdrawn = changeKept((tools) => tools).filter(
    ({ tool, id }) => !offered.some(({ name }) => name == tool.name) && isThisVisitors(id, onChange),
  );
  return [...offered, ...withdrawn.map(({ tool }) => tool)];
}

/**
 * Returns true until the ledger says that the write was another visitor's. It is asked again after each
 * refresh of the catalog.
 * @param {string} id of the write
 * @param {() => void} onAnswer
 */
function isThisVisitors(id, onAnswer) {
  const known = owners.get(id);
  if (known?.askedAt != catalog.tools) {
    const owner = { ...known, askedAt: catalog.tools };
    owners.set(id, owner);
    askAboutVisitor(id).then(({ verdict }) => {
      owner.isAnothers = verdict == "other_visitor";
      onAnswer();
    }, ignore);
  }
  return !known?.isAnothers;
}

/**
 * Asks the ledger whether the visitor is still the one who made a write.
 * @param {string} id of the write
 * @returns {Promise<Comparison>}
 */
export async function askAboutVisitor(id) {
  const headers = await visitorHeaders();
  headers.set("WebMCP-Call", randomId());
  headers.set("WebMCP-Lookup", id);
  return (await fetchFromSite(base + "/_webmcp/ledger", { method: "POST", headers })).json();
}

/**
 * @param {Tool} tool
 * @param {Write} write
 */
export function keepListed(tool, { id }) {
  // A tool that was made for one visitor may have their data among its choices.
  if (!catalog.perVisitor || !tool.once || !tool.annotations.consequentialHint || tool.perVisitor) return;
  const withdrawn = { ...tool, description: DESCRIPTION, withdrawn: true };
  changeKept((tools) => [
    ...tools.filter((other) => other.tool.name != tool.name),
    { tool: withdrawn, id, until: Date.now() + GUARD_MILLISECONDS },
  ]);
}

/** @param {Write[]} writes those that a call can still be a repeat of */
export function stopListingOthers(writes) {
  changeKept((tools) => tools.filter(({ id }) => writes.some((write) => write.id == id)));
}
