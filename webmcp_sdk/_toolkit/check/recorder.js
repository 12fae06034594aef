// Notes, in every document, what a list of tools cannot show: attempts, refusals and blocked scripts.
(() => {
  const global = /** @type {any} */ (globalThis);
  const host = /** @type {any} */ (document).modelContext;
  /** @type {{tool: string | null, reason: string}[]} */
  const rejections = [];
  /** @type {Map<string, object>} */
  const hints = new Map();
  /** @type {string[]} */
  const blockedScripts = [];
  /** @type {string[]} */
  const failedScripts = [];
  let soughtOldApi = false;
  let guarding = false;
  let stoppedMessages = 0;

  if (host) {
    const prototype = Object.getPrototypeOf(host);
    prototype.registerTool = new Proxy(prototype.registerTool, {
      apply(register, self, args) {
        const [tool, options] = args;
        const name = typeof tool?.name == "string" ? tool.name : null;
        const given = { ...tool?.annotations };
        const registration = Reflect.apply(register, self, args);
        Promise.resolve(registration).then(
          () => name && hints.set(name, given),
          (error) => options?.signal?.aborted || rejections.push({ tool: name, reason: String(error?.message) }),
        );
        return registration;
      },
    });
  }

  // A getter on `navigator` would make the page's feature test pass. This sees the look-up and changes nothing.
  /** @param {string | symbol} key */
  const noteLookUp = (key) => (soughtOldApi ||= key === "modelContext");
  Object.setPrototypeOf(
    Navigator.prototype,
    new Proxy(
      {},
      {
        has: (target, key) => (noteLookUp(key), Reflect.has(target, key)),
        get: (target, key, receiver) => (noteLookUp(key), Reflect.get(target, key, receiver)),
      },
    ),
  );

  addEventListener("securitypolicyviolation", ({ disposition, effectiveDirective, blockedURI }) => {
    if (disposition == "enforce" && effectiveDirective.startsWith("script-src")) blockedScripts.push(blockedURI);
  });
  addEventListener(
    "error",
    ({ target }) => target instanceof HTMLScriptElement && failedScripts.push(target.src),
    true,
  );

  // The driver's routes see requests, but not the messages of a socket that is already open.
  WebSocket.prototype.send = new Proxy(WebSocket.prototype.send, {
    apply: (send, self, args) => (guarding ? void stoppedMessages++ : Reflect.apply(send, self, args)),
  });

  /** From now on no socket sends. Returns how many messages have been stopped since it was last asked. */
  function guard() {
    const stopped = stoppedMessages;
    [guarding, stoppedMessages] = [true, 0];
    return stopped;
  }

  async function read() {
    const mayHaveTools = !!(await host?.getTools().catch(() => false));
    const seen = { rejections, blockedScripts, failedScripts, soughtOldApi, hints: [...hints] };
    return { ...seen, mayHaveTools, secure: isSecureContext };
  }

  Object.defineProperty(global, "__webmcpCheck", { value: { read, guard } });
})();
