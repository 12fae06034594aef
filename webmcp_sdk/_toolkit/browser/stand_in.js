// A stand-in for the browser's WebMCP, with the behaviour of the one that the WindTunnel benchmark injects.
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
