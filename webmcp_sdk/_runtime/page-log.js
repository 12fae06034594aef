// Notes what happens to the tools that the site registers itself, and to its declarative forms.
//
// This is only the part that must be in place early. page-calls.js, in the second script, reads the log.
// It patches two methods, `registerTool` and `respondWith`. Their callers get what they would have got.

const LOG = Symbol.for("webmcp.log");
const MOST_ENTRIES = 200;
const TOOL_MEMBERS = [
  "name",
  "title",
  "description",
  "inputSchema",
  "outputSchema",
  "annotations",
  "execute",
];

/** @type {any} */
const shared = document;

/** @type {PageLog} One for the document, which the early script and every site on the page share. */
export const pageLog = (shared[LOG] ??= { entries: [], sdkTools: [] });

/** @param {string} name */
const isSdkTool = (name) => pageLog.sdkTools.some((tools) => tools.has(name));

/**
 * @param {PageEntry["type"]} type
 * @param {unknown} name
 * @param {Partial<PageEntry>} facts
 */
function note(type, name, facts) {
  const entry = { type, name: name + "", at: Date.now(), page: location.pathname, ...facts };
  if (name && pageLog.entries.length < MOST_ENTRIES) pageLog.entries.push(entry);
  pageLog.onEntry?.();
  return entry;
}

/** @param {Event} event */
export function noteSubmit(event) {
  if (/** @type {SubmitEvent} */ (event).agentInvoked) note("submit", formName(event), { event });
}

/**
 * Returns the form's tool name. A control named `getAttribute` would hide that method.
 * @param {Event} event
 */
const formName = ({ target }) =>
  target instanceof Element && Element.prototype.getAttribute.call(target, "toolname");

/**
 * Wraps a method where it is defined. A frozen one stays as it is.
 * @param {any} object
 * @param {string} name
 * @param {(method: Function, self: any, args: any[]) => unknown} apply
 */
function patch(object, name, apply) {
  try {
    while (!Object.hasOwn(object, name)) object = Object.getPrototypeOf(object);
    const method = Object.getOwnPropertyDescriptor(object, name)?.value;
    Object.defineProperty(object, name, { value: new Proxy(method, { apply }) });
  } catch {}
}

/**
 * Returns a view of the tool whose `execute` is observed. The site's own object is not changed.
 * @param {any} tool
 */
function observed(tool) {
  const view = Object.create(tool);
  /** @type {(execute: Function, self: unknown, args: any[]) => unknown} */
  const apply = (execute, self, args) => {
    const entry = note("run", name, { tool, signal: args[1]?.signal });
    try {
      return (entry.result = Reflect.apply(execute, self === view ? tool : self, args));
    } catch (error) {
      entry.thrown = [error];
      throw error;
    }
  };
  const name = tool.name;
  if (typeof tool.execute != "function" || isSdkTool(name)) return tool;
  for (const key of [...TOOL_MEMBERS.filter((key) => key in tool), ...Object.keys(tool)]) {
    Object.defineProperty(view, key, {
      configurable: true,
      enumerable: true,
      get: () => (key == "execute" ? new Proxy(tool[key], { apply }) : tool[key]),
      set: (value) => Object.defineProperty(view, key, { value, writable: true }),
    });
  }
  return view;
}

/** Starts the log, once, if the page has WebMCP by now. */
export function watchPage() {
  const context = document.modelContext ?? navigator.modelContext;
  if (pageLog.isWatching || !context?.registerTool) return;
  pageLog.isWatching = true;
  patch(context, "registerTool", (register, self, args) => {
    try {
      args[0] = observed(args[0]);
    } catch {} // the browser says what is wrong with it
    return Reflect.apply(register, self, args);
  });
  // This also sees a form in a shadow root, whose `submit` never reaches the window.
  patch(SubmitEvent.prototype, "respondWith", (respond, event, args) => {
    const returned = Reflect.apply(respond, event, args);
    note("respond", formName(event), { event, result: args[0] });
    return returned;
  });
  addEventListener("submit", noteSubmit, true);
  try {
    context.addEventListener?.("toolactivated", (event) => {
      if (!isSdkTool(event.toolName)) note("activate", event.toolName, { event });
    });
  } catch {} // a host may refuse listeners, and still take tools
}
