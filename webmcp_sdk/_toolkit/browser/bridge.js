// The driver's side of every document. Checking a reference and calling its tool happen here, with no
// round trip between them in which the page could change.
(() => {
  const global = /** @type {any} */ (globalThis);
  const standIn = global.__wtModelContextBridge;
  const host = standIn ?? /** @type {any} */ (document).modelContext;
  const documentId = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const CONFIRMATION = "dialog[data-webmcp-confirm][open]";
  const DECLINE_UPLOAD = "dialog[data-webmcp-upload][open] button[value=decline]";
  const LONGEST_NAVIGATION_MS = 15000;

  // A tool registered anew may do something else under the same description, so it is a new revision.
  /** @type {Map<string, number>} */
  const registrations = new Map();
  if (host) {
    const owner = standIn ?? Object.getPrototypeOf(host);
    owner.registerTool = new Proxy(owner.registerTool, {
      apply(register, self, args) {
        registrations.set(args[0]?.name, (registrations.get(args[0]?.name) ?? 0) + 1);
        return Reflect.apply(register, self, args);
      },
    });
  }

  /** @type {Event | null} What announced that this document is about to go. */
  let departure = null;
  let sdkResults = 0;
  const isLeaving = () => departure !== null && !departure.defaultPrevented;
  document.addEventListener("webmcp:navigate", (event) => (departure = event));
  document.addEventListener("webmcp:result", () => sdkResults++);
  /** @type {any} */
  let latestNavigation;
  global.navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    latestNavigation = event;
    if (!event.destination.sameDocument && event.downloadRequest === null) departure = event;
  });
  for (const end of ["navigatesuccess", "navigateerror"]) {
    global.navigation?.addEventListener(end, () => {
      // A router that notes its state in the history, as it does when it hydrates, ends no departure.
      const announced = departure instanceof CustomEvent && URL.parse(departure.detail?.url)?.href;
      if (departure === latestNavigation || announced === latestNavigation?.destination.url) departure = null;
    });
  }
  const parsed = new Promise((resolve) => {
    document.addEventListener("DOMContentLoaded", resolve);
    // A load that is stopped half way completes without that event.
    document.addEventListener("readystatechange", () => document.readyState === "complete" && resolve(null));
    if (document.readyState === "complete") resolve(null);
  });

  /** Resolves once the document is loaded and staying. If it goes, the driver asks its successor. */
  async function settle() {
    await parsed;
    const deadline = performance.now() + LONGEST_NAVIGATION_MS;
    while (isLeaving() && performance.now() < deadline) await new Promise((go) => setTimeout(go, 20));
    departure = null;
  }

  /** @returns {Promise<any[]>} */
  async function ownTools() {
    if (standIn) return standIn.list();
    const tools = await host?.getTools().catch(() => []);
    // Chrome 160 calls it `source`.
    return (tools ?? []).filter((/** @type {any} */ tool) => (tool.source ?? tool.window) === window);
  }

  /** @param {any} tool */
  function describe({ name, title, description, inputSchema, annotations }) {
    const registration = registrations.get(name) ?? 0;
    return JSON.stringify({ name, title, description, inputSchema, annotations, registration });
  }

  function watchForConfirmations() {
    const reported = new WeakSet();
    const observer = new MutationObserver(() => {
      // No task brings a file, so the person declines to choose one.
      /** @type {HTMLElement | null} */ (document.querySelector(DECLINE_UPLOAD))?.click();
      const dialog = document.querySelector(CONFIRMATION);
      if (!dialog || reported.has(dialog)) return;
      reported.add(dialog);
      const words = /** @type {Element} */ (dialog.cloneNode(true));
      words.querySelectorAll("button, style").forEach((part) => part.remove());
      global.__webmcpDriverConfirm(words.textContent?.trim());
    });
    observer.observe(document, { subtree: true, childList: true, attributeFilter: ["open"] });
    return observer;
  }

  /** @param {{id: string, definition: string, input: string, timeoutMs: number}} request */
  async function call({ id, definition, input, timeoutMs }) {
    const tool = (await ownTools()).find((candidate) => describe(candidate) === definition);
    if (id !== documentId || isLeaving() || !tool) return { status: "stale" };
    const observer = watchForConfirmations();
    const resultsBefore = sdkResults;
    const cancel = new AbortController();
    const timer = setTimeout(() => cancel.abort(), timeoutMs);
    const timedOut = new Promise((_, reject) => cancel.signal.addEventListener("abort", reject));
    try {
      const running = standIn
        ? Promise.resolve(standIn.execute(tool.name, JSON.parse(input))).then((value) => JSON.stringify(value))
        : host.executeTool(tool, JSON.parse(input), { signal: cancel.signal });
      const text = await Promise.race([running, timedOut]);
      return { status: "returned", text, announces: sdkResults > resultsBefore };
    } catch (error) {
      // Chrome 160 refuses a tool that was registered anew since it was listed, and runs nothing.
      const notFound = !standIn && /** @type {any} */ (error)?.name === "NotFoundError";
      if (notFound && !(await ownTools()).map(describe).includes(definition)) return { status: "stale" };
      return { status: cancel.signal.aborted ? "timeout" : "threw", text: /** @type {any} */ (error)?.message };
    } finally {
      clearTimeout(timer);
      observer.disconnect();
    }
  }

  const list = async () => ({ id: documentId, definitions: (await ownTools()).map(describe) });
  Object.defineProperty(globalThis, "__webmcpDriver", { value: { settle, list, call, supported: !!host } });
})();
