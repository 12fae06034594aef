// Runs in every page of `webmcp record`. It reports what the owner types, chooses and clicks, and what
// the page stores. It changes nothing in the page.
(() => {
  const send = window.__webmcpRecord;
  if (!send || !location.protocol.startsWith("http")) return;
  const report = (fact) => send({ ...fact, time: Date.now() / 1000, page: location.href }).catch(() => {});

  const CLICKABLE = "a, button, summary, input, [role=button], [role=link], [role=menuitem], [role=tab], [role=option]";
  const BUTTON_TYPES = ["submit", "button", "image", "reset"];
  const oneLine = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, 100);

  /** Returns a label's text, without the field that it wraps. */
  function ownText(label) {
    const copy = label.cloneNode(true);
    for (const field of copy.querySelectorAll("select, textarea")) field.remove();
    return copy.textContent;
  }

  function labelOf(element, text) {
    const [label] = element.labels ?? [];
    const named = document.getElementById(element.getAttribute("aria-labelledby"));
    const hints = ["aria-label", "placeholder", "title"].map((name) => element.getAttribute(name));
    return [text, label && ownText(label), named?.textContent, ...hints].map(oneLine).find(Boolean) ?? "";
  }

  function describe(element, text) {
    return {
      label: labelOf(element, text),
      name: element.getAttribute("name") || element.id,
      type: element.localName === "input" ? element.type : element.localName,
    };
  }

  let stored = "";
  function reportStorage() {
    try {
      const now = { local: { ...localStorage }, session: { ...sessionStorage }, cookies: document.cookie };
      const text = JSON.stringify(now);
      if (text !== stored) report({ kind: "storage", ...now });
      stored = text;
    } catch {
      // A sandboxed frame has no storage.
    }
  }

  // The keys of one spell of typing share an id, so that only the last text is kept.
  let typing = null;
  function reportInput(event) {
    const element = event.composedPath()[0];
    if (!(element instanceof HTMLElement)) return;
    const choose = (value) => report({ kind: "choose", ...describe(element), value });
    if (element instanceof HTMLSelectElement) {
      for (const option of element.selectedOptions) choose(option.value);
    } else if (element.type === "checkbox" || element.type === "radio") {
      choose(element.checked ? element.value : "");
    } else if (element.type === "file") {
      for (const file of element.files) choose(file.name);
    } else if (element.isContentEditable || typeof element.value === "string") {
      if (typing?.element !== element) typing = { element, id: String(Math.random()) };
      const value = element.isContentEditable ? element.innerText : element.value;
      report({ kind: "type", id: typing.id, ...describe(element), value });
    }
  }

  function reportClick(event) {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const element = path.find((node) => node.matches(CLICKABLE)) ?? path[0];
    typing = null;
    if (!element || element.isContentEditable || element.matches("select, option, textarea, label")) return;
    const isInput = element instanceof HTMLInputElement;
    if (isInput && !BUTTON_TYPES.includes(element.type)) return;
    reportStorage();
    const text = isInput ? element.value : element.innerText;
    report({ kind: "click", ...describe(element, text), value: element.getAttribute("value") ?? "" });
  }

  function noteEnter(event) {
    // Enter in a field of one line sends it, and what is typed next is another value.
    if (event.key === "Enter" && event.composedPath()[0] instanceof HTMLInputElement) typing = null;
  }

  addEventListener("input", reportInput, true);
  addEventListener("click", reportClick, true);
  addEventListener("keydown", noteEnter, true);
  for (const moment of ["DOMContentLoaded", "load", "pagehide"]) addEventListener(moment, reportStorage, true);
  setInterval(reportStorage, 250);
  reportStorage();
})();
