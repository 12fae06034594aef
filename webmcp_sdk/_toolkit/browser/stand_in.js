// A stand-in for the browser's WebMCP, with the behaviour of the one that the WindTunnel benchmark injects.
//
// Unlike Chromium's own, it serves only the top frame, and `registerTool` never resolves. With it, the driver
// also does as WindTunnel's harness does:
//
// - It looks for a missing tool once, and does not wait 3 seconds for it.
// - It replaces a schema that has `oneOf`, `anyOf` or `allOf` at its root with an empty one.
// - It cuts a result at 20,000 characters, and returns a thrown error's message as `error`.
// - It fails the task if the list of tools is empty, or a result is `undefined`.
(() => {
  /** @type {Map<string, {definition: any}>} */
  const registry = new Map();
  const aborted = () => new DOMException("The registration was aborted.", "AbortError");

  const host = {
    /**
     * Registers at once and replaces a duplicate. The promise never resolves.
     * @param {any} definition
     * @param {{signal?: AbortSignal}} [options]
     */
    registerTool(definition, { signal } = {}) {
      if (signal?.aborted) return Promise.reject(aborted());
      const entry = { definition };
      registry.set(definition.name, entry);
      return new Promise((_, reject) => {
        signal?.addEventListener("abort", () => {
          if (registry.get(definition.name) === entry) registry.delete(definition.name);
          reject(aborted());
        });
      });
    },

    list: () => [...registry.values()].map((entry) => entry.definition),

    /** @param {string} name @param {object} input */
    execute: (name, input) => registry.get(name)?.definition.execute(input),
  };

  const fixed = { value: host, configurable: true, writable: false };
  Object.defineProperty(document, "modelContext", fixed);
  Object.defineProperty(navigator, "modelContext", fixed);
  Object.defineProperty(globalThis, "__wtModelContextBridge", fixed);
})();
