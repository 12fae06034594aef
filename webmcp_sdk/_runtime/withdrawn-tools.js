// Keeps a consequential tool listed after its own write has withdrawn it, as a checkout empties the cart.
// An agent that missed the result can then repeat the call, and learn what became of it.

import { isOffered, visitorHeaders } from "./page-values.js";
import { randomId } from "./journey.js";
import { base, catalog, fetchFromSite, ignore } from "./site.js";
import { storedList } from "./stored-list.js";

/** @type {ReturnType<typeof storedList<WithdrawnTool>>} A new page must list its tools without waiting. */
const kept = storedList("withdrawn");

/** @type {Map<string, {askedAt: Tool[], isAnothers?: boolean}>} What the ledger has said of each write. */
const owners = new Map();

/** @param {(tools: WithdrawnTool[]) => WithdrawnTool[]} change */
export function changeKept(change) {
  const before = kept.load();
  const after = change(before.filter(({ until }) => until > Date.now()));
  if (JSON.stringify(after) != JSON.stringify(before)) kept.save(after);
  return after;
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
