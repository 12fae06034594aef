// Finds the page's declarative forms, also in open shadow roots, whose events never reach the window.

/** @type {WeakSet<Node>} */
const watchedRoots = new WeakSet();

/**
 * @param {Document | ShadowRoot} root
 * @returns {Generator<Document | ShadowRoot>}
 */
function* rootsFrom(root) {
  yield root;
  for (const { shadowRoot } of root.querySelectorAll("*")) {
    if (shadowRoot instanceof ShadowRoot) yield* rootsFrom(shadowRoot);
  }
}

/**
 * Gives the listeners to the document, and to each shadow root that has a declarative form.
 * @param {Record<string, (event: Event) => void>} listeners
 */
export function watchForms(listeners) {
  for (const root of rootsFrom(document)) {
    if (watchedRoots.has(root) || !(root == document || root.querySelector("form[toolname]"))) continue;
    watchedRoots.add(root);
    for (const [type, listener] of Object.entries(listeners)) root.addEventListener(type, listener, true);
  }
}

/**
 * @param {string} name
 * @returns {FoundForm | undefined}
 */
export function findForm(name) {
  const selector = `form[toolname="${CSS.escape(name)}"][tooldescription]`;
  for (const root of rootsFrom(document)) {
    const element = root.querySelector(selector);
    if (element) {
      const submitsItself = matches(element, "[toolautosubmit]");
      return { element, submitsItself, isWatched: root == document || watchedRoots.has(root) };
    }
  }
}

/**
 * Returns whether the browser has filled in the form, and waits for the person. True where it cannot say.
 * @param {FoundForm} form
 */
export const awaitsPerson = ({ element }) =>
  !CSS.supports("selector(:tool-form-active)") || matches(element, ":tool-form-active");

/**
 * Tests a form against a selector. A control named "matches" hides the form's own method.
 * @type {(form: Element, selector: string) => boolean}
 */
const matches = (form, selector) => Element.prototype.matches.call(form, selector);
