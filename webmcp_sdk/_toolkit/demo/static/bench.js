// @ts-check
// Stands in for the browser and the agent: takes the framed page's tools, and offers each as a form.
import { element, field } from "./fields.js";

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {import("./fields.js").Schema} [inputSchema]
 * @property {{readOnlyHint?: boolean, consequentialHint?: boolean}} [annotations]
 * @property {(input: object, options: {signal: AbortSignal}) => Promise<any>} execute
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));

/** The tools of the page that is in the frame now. @type {Map<string, Tool>} */
let tools = new Map();
/** Forms by definition, so that what was typed outlives a page. @type {Map<string, HTMLElement>} */
const forms = new Map();

const LOST = {
  isError: true,
  code: "no answer",
  error: "The page was left before the tool answered. If it writes, check whether it took effect.",
};

frame.addEventListener("bench:page", (event) => {
  /** @type {Document} */
  const page = /** @type {CustomEvent} */ (event).detail;
  const own = (tools = new Map());
  /** @param {Tool} tool @param {{signal?: AbortSignal}} [options] */
  async function registerTool(tool, { signal } = {}) {
    own.set(tool.name, tool);
    signal?.addEventListener("abort", () => {
      if (own.get(tool.name) === tool) own.delete(tool.name);
      queueMicrotask(showTools);
    });
    queueMicrotask(showTools);
  }
  Object.defineProperty(page, "modelContext", { value: { registerTool } });
  byId("page").textContent = page.location.pathname;
});
frame.addEventListener("load", showTools);
frame.src = frame.dataset.start ?? "/";

function showTools() {
  const list = byId("tools");
  const wanted = [...tools.values()].map(formOf);
  for (const shown of list.querySelectorAll("details")) {
    if (!wanted.includes(shown)) shown.remove();
  }
  // Forms that stay are not moved, or they would lose the focus.
  wanted.forEach((form, index) => {
    if (list.children[index] !== form) list.insertBefore(form, list.children[index]);
  });
  byId("no-tools").hidden = wanted.length > 0;
}

/** @param {Tool} tool */
function formOf(tool) {
  const definition = JSON.stringify([tool.name, tool.description, tool.inputSchema]);
  const form = forms.get(definition) ?? makeForm(tool);
  forms.set(definition, form);
  return form;
}

/** @param {Tool} tool */
function makeForm({ name, description, inputSchema = {}, annotations = {} }) {
  const fields = Object.entries(inputSchema.properties ?? {}).map(([argument, schema]) => ({
    argument,
    ...field(argument, schema, inputSchema.required?.includes(argument) ?? false),
  }));
  const button = element("button", { className: "button primary" }, "Call");
  const form = element(
    "form",
    {},
    element("p", {}, description),
    ...fields.map(({ label }) => label),
    button,
  );
  // A quick tool has answered before the second click of a double click.
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    const given = fields.map(({ argument, read }) => [argument, read()]);
    for (const input of form.querySelectorAll("input")) {
      if (input.type === "password") input.value = "";
    }
    // Not `disabled`, which would drop the keyboard's focus.
    button.ariaDisabled = "true";
    await call(name, Object.fromEntries(given.filter(([, value]) => value !== undefined)));
    button.ariaDisabled = null;
  });
  const [effect, tone] = annotations.readOnlyHint
    ? ["reads", ""]
    : annotations.consequentialHint
      ? ["consequential", "failed"]
      : ["writes", "empty"];
  const summary = element(
    "summary",
    {},
    element("code", {}, name),
    element("span", { className: `tag ${tone}` }, effect),
  );
  return element("details", { id: `tool-${name}`, name: "tool" }, summary, form);
}

/** @param {string} name @param {object} input */
async function call(name, input) {
  const tool = tools.get(name);
  if (!tool)
    return show(name, "not offered", "failed", "The page has moved on, and no longer offers this tool.");
  show(name, "waiting", "", "If the page asks you to confirm, answer it there.");
  // A page that is left takes its calls with it, and their promises never settle.
  const left = new Promise((resolve) => frame.addEventListener("bench:page", resolve, { once: true }));
  const result = await Promise.race([
    tool.execute(input, { signal: new AbortController().signal }),
    left.then(() => LOST),
  ]).catch((error) => ({ isError: true, code: "threw", error: String(error) }));
  const text = JSON.stringify(result, null, 2);
  if (result?.isError) return show(name, result.code, "failed", text);
  return result?.outcome == "unconfirmed"
    ? show(name, "unconfirmed", "empty", text)
    : show(name, "ok", "good", text);
}

/** @param {string} name @param {string} verdict @param {string} tone @param {string} text */
function show(name, verdict, tone, text) {
  byId("called").textContent = name;
  Object.assign(byId("verdict"), { textContent: verdict, className: `tag ${tone}` });
  byId("result").textContent = text;
  byId("last").hidden = false;
}
