// Keeps the registered tools equal to what this visitor is offered on this page.

import { visitorHeaders } from "./page-values.js";
import { beginCall, report } from "./journey.js";
import { executeWhenLoaded } from "./loader.js";
import { matchPage } from "./pages.js";
import { base, briefly, catalog, fetchFromSite, modelContext } from "./site.js";
import { listedTools } from "./withdrawn-tools.js";

/** A page that may have no tools refuses them all, and a few reports say as much. */
let reportsLeft = 8;

/** @type {Map<string, {version: string, controller: AbortController}>} */
export const registered = new Map();

/** @type {Map<string, Record<string, Schema>>} The SDK's own arguments that each tool has offered so far. */
const offeredArguments = new Map();

/**
 * Adds one of the SDK's own arguments to a tool's schema, once a result has told the agent of it.
 * @param {string} toolName
 * @param {string} name
 * @param {Schema} schema
 */
export function offerArgument(toolName, name, schema) {
  offeredArguments.set(toolName, { ...offeredArguments.get(toolName), [name]: schema });
  syncTools();
}

/**
 * Returns the name of `ask_intent`'s argument, which gives way to a tool's own.
 * @param {Tool} tool
 */
export const intentName = (tool) => (tool.inputSchema.properties.intent ? "webmcp_intent" : "intent");

/** @param {Tool} tool */
export const pageValues = (tool) => (tool.pages ? matchPage(tool, tool.pages) : {});

/** Synchronous, and it adds before it removes: no agent sees an empty or a partial list. */
export function syncTools() {
  const gone = new Map(registered);
  for (const tool of listedTools(syncTools)) {
    const filled = pageValues(tool);
    if (!filled) continue;
    gone.delete(tool.name);
    const names = Object.keys(filled);
    // Not the revision: at one revision, a form's choices may differ between visitors.
    const version = JSON.stringify([tool, names, offeredArguments.get(tool.name)]);
    const current = registered.get(tool.name);
    if (current?.version != version) {
      current?.controller.abort();
      register(tool, onScreen(tool, names), version);
    }
  }
  for (const [name, { controller }] of gone) {
    registered.delete(name);
    controller.abort();
  }
}

/**
 * Returns the tool as agents see it on a page that fills these arguments.
 * @param {Tool} tool
 * @param {string[]} names
 */
function onScreen(tool, names) {
  const shown = structuredClone(tool);
  const schema = shown.inputSchema;
  Object.assign(schema.properties, offeredArguments.get(tool.name));
  if (catalog.intent) schema.properties[intentName(tool)] = catalog.intent;
  for (const name of names) delete schema.properties[name];
  schema.required &&= schema.required.filter((/** @type {string} */ name) => !names.includes(name));
  if (names[0]) shown.description += " It applies to what the current page shows.";
  return shown;
}

/**
 * Registers a tool with the browser. Nothing waits for this function: some hosts never settle a registration.
 * @param {Tool} tool
 * @param {Tool} shown
 * @param {string} version
 */
async function register(tool, shown, version) {
  const { name, title, description, annotations, inputSchema, outputSchema } = shown;
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {(input: unknown, options?: {signal?: AbortSignal}) => Promise<Result>} */
  const run = (input, options) => executeWhenLoaded(tool, input, options?.signal).then(forHost);
  /** @type {(inputSchema: Schema, outputSchema?: Schema) => Promise<any>} */
  const offer = async (inputSchema, outputSchema) =>
    signal.aborted ||
    modelContext()?.registerTool(
      {
        name,
        title,
        description,
        annotations,
        outputSchema,
        inputSchema: structuredClone(inputSchema),
        execute: run,
      },
      { signal },
    );
  registered.set(name, { version, controller });
  try {
    await offer(inputSchema, outputSchema).catch((error) => {
      if (error.name != "TypeError") throw error;
      return offer(withBasicKeywords(inputSchema));
    });
  } catch (/** @type {any} */ error) {
    if (signal.aborted) return;
    registered.delete(name); // the next sync tries again
    console.warn(`WebMCP: the browser refused the tool ${name}: ${error}`);
    if (reportsLeft-- > 0) {
      report(beginCall(tool, 0), { outcome: "not_dispatched", code: "unavailable", refused: error.name });
    }
  }
}

/**
 * Reduces a schema to the keywords that every browser takes. Calls are still checked against the whole
 * schema.
 * @param {Schema} schema
 * @returns {Schema}
 */
function withBasicKeywords(schema) {
  const isNullable = schema.anyOf?.[1]?.type == "null";
  /** @type {[string, any][]} */
  const keywords = Object.entries({ ...(isNullable && schema.anyOf[0]), ...schema });
  /** @type {Schema} */
  const basic = {};
  for (const [key, value] of keywords) {
    if (key == "properties") {
      basic[key] = Object.fromEntries(
        Object.keys(value).map((name) => [name, withBasicKeywords(value[name])]),
      );
    } else if (key == "items") {
      basic[key] = withBasicKeywords(value);
    } else if (key == "prefixItems") {
      basic[key] = value.map(withBasicKeywords);
    } else if (/^(type|required|enum|pattern|default|description)$|imum|Length/.test(key)) {
      basic[key] = value;
    }
  }
  return basic;
}

/**
 * Adapts a result to the page's WebMCP implementation. The polyfill `@mcp-b/global` takes a result with a
 * `content` list for an MCP envelope, and any other for a success. So a failure gets such a list, and a
 * site's own list moves out of the way.
 * @param {Result} result
 */
function forHost(result) {
  if (!modelContext()?.__isBrowserMcpServer) return result;
  if (result.isError) return { ...result, content: [{ type: "text", text: JSON.stringify(result) }] };
  return Array.isArray(result.content) ? { result } : result;
}

let asked = 0;
let applied = 0;

/** Asks the server for the catalog anew. If that fails, the tools stay as they are. */
export function refreshTools() {
  const turn = ++asked;
  const refresh = async () => {
    const headers = await visitorHeaders();
    const fresh = await (
      await fetchFromSite(base + "/_webmcp/tools.json", { headers, cache: "no-cache" })
    ).json();
    if (turn < applied) return;
    applied = turn;
    catalog.tools = fresh.tools;
    catalog.perVisitor = fresh.perVisitor;
    syncTools();
  };
  const refreshed = briefly(refresh());
  try {
    modelContext()?.waitForToolsUntil?.(refreshed);
  } catch {} // it throws where the page may have no tools
  return refreshed;
}
