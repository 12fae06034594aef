// Keeps the registered tools equal to what this visitor is offered on this page.

import { execute } from "./call.js";
import { distrustToken } from "./csrf.js";
import { matchPage } from "./pages.js";
import { base, catalog, ignore, modelContext, pageHeaders, untilAborted } from "./site.js";

export const REFRESH_MILLISECONDS = 3000;

/** @type {Map<string, {_version: string, _controller: AbortController}>} */
const registered = new Map();

/** @param {Tool} tool */
export const pageValues = (tool) => (tool.pages ? matchPage(tool, tool.pages) : {});

/** Synchronous, and it adds before it removes: no agent sees an empty or a partial list. */
export function syncTools() {
  const offered = new Set();
  for (const tool of catalog.tools) {
    const filled = pageValues(tool);
    if (!filled) continue;
    offered.add(tool.name);
    const version = tool.revision + Object.keys(filled);
    const current = registered.get(tool.name);
    if (current?._version != version) {
      current?._controller.abort();
      register(tool, filled, version);
    }
  }
  for (const [name, { _controller }] of registered) {
    if (!offered.has(name) && registered.delete(name)) _controller.abort();
  }
}

/**
 * @param {Tool} tool
 * @param {Values} filled
 * @param {string} version
 */
async function register(tool, filled, version) {
  const { name, title, description, annotations } = tool;
  const controller = new AbortController();
  const inputSchema = structuredClone(tool.inputSchema);
  for (const argument in filled) delete inputSchema.properties[argument];
  inputSchema.required &&= inputSchema.required.filter(
    (/** @type {string} */ key) => !Object.hasOwn(filled, key),
  );
  /** @type {(input: unknown, options?: {signal?: AbortSignal}) => Promise<Result>} */
  const run = (input, options) => execute(tool, input, options?.signal);
  registered.set(name, { _version: version, _controller: controller });
  try {
    // Nothing waits for this function: some hosts never settle a registration.
    return await modelContext?.registerTool(
      { name, title, description, inputSchema, annotations, execute: run },
      { signal: controller.signal },
    );
  } catch {
    // The name is taken, or the page may not have tools. The next sync tries again.
    if (!controller.signal.aborted) registered.delete(name);
  }
}

let asked = 0;
let applied = 0;

/** Asks the server for the catalog anew. If that fails, the tools stay as they are. */
export function refreshTools() {
  const turn = ++asked;
  const signal = AbortSignal.timeout(REFRESH_MILLISECONDS);
  const refresh = async () => {
    const headers = await pageHeaders(null);
    const fresh = await (
      await fetch(base + "/_webmcp/tools.json", { headers, signal, cache: "no-cache" })
    ).json();
    if (turn < applied) return;
    applied = turn;
    // After a deploy, a tool may need a part that this page's script lacks. It comes with the next page.
    catalog.tools = fresh.tools.filter(
      (/** @type {Tool} */ tool) => !catalog.lacks.some((key) => key in tool),
    );
    catalog.perVisitor = fresh.perVisitor;
    syncTools();
  };
  return untilAborted(refresh(), signal).catch(ignore);
}

/** The visitor's state may have changed somewhere else. */
export function reconsider() {
  distrustToken();
  if (catalog.perVisitor) refreshTools();
}

/** @type {BroadcastChannel | undefined} */
let channel;

const toolNames = () => catalog.tools.map((tool) => tool.name).join();

export const tellOtherTabs = () => channel?.postMessage(toolNames());

export function joinOtherTabs() {
  channel = new BroadcastChannel("webmcp" + base);
  channel.onmessage = ({ data }) => (data == toolNames() ? distrustToken() : reconsider());
  tellOtherTabs();
}

/** A message would evict the page from the back/forward cache. */
export function leaveOtherTabs() {
  channel?.close();
  channel = undefined;
}
