// Makes a dialog look the same on every page.
//
// The dialog is in the page's own tree, where selectors find it. Each of its elements resets every property
// in an important inline style, which no style sheet can override. All styles go through the CSS object
// model, which a Content Security Policy allows.

// `initial` also cuts off what the page's root would hand down, such as its colour and letter spacing.
// Elements that hold text are flex or grid containers, since these have no ::first-line or ::first-letter.
export const DIALOG_STYLE = `all: initial; direction: ltr; unicode-bidi: isolate; position: fixed;
  translate: -50% -50%; display: flex; flex-direction: column; box-sizing: border-box; width: max-content;
  overflow: auto; border: 1px solid GrayText; border-radius: .5em; color-scheme: light dark;
  background: Canvas; color: CanvasText; font: medium/1.4 system-ui; overflow-wrap: anywhere`;

// Inline styles do not reach pseudo-elements. In a layer, important rules beat the page's unlayered ones.
const PSEUDO_ELEMENT_RULES = `@layer {
  [data-webmcp-confirm], [data-webmcp-upload] {
    &::before, &::after, & ::before, & ::after { content: none !important }
    &::backdrop { all: revert !important; background: #0008 !important }
    & input::first-line, & input::first-letter { all: revert !important }
    & ::file-selector-button { all: revert !important; font: inherit !important }
  }
}`;

const MARGIN_PIXELS = 8;

/**
 * Sets CSS declarations so that no rule of the page overrides them.
 * @param {HTMLElement} element
 * @param {string} declarations separated by semicolons, with none at the end
 */
export function setStyle(element, declarations) {
  for (const declaration of declarations.split(";")) {
    const [name, value] = declaration.split(":");
    element.style.setProperty(name.trim(), value, "important");
  }
}

/**
 * Appends an element that has the browser's own look, and then the given style.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Node} parent
 * @param {string} style
 * @param {object} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function add(tag, parent, style, properties) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  setStyle(element, `all: revert; direction: inherit; unicode-bidi: isolate; ${style}`);
  return parent.appendChild(element);
}

/**
 * Keeps the page's pseudo-elements out of the dialog, and the dialog on the screen, until the signal aborts.
 * @param {HTMLDialogElement} dialog
 * @param {AbortSignal} signal
 */
export function keepReadable(dialog, signal) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(PSEUDO_ELEMENT_RULES);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  signal.addEventListener("abort", () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other != sheet);
  });
  fitToScreen(dialog);
  addEventListener("resize", () => fitToScreen(dialog), { signal });
}

/**
 * Centres the dialog in the visible part of the page, with text of the usual size.
 * On a phone, a page that is wider than the screen is either shrunk or only partly visible.
 * @param {HTMLDialogElement} dialog
 */
function fitToScreen(dialog) {
  const { offsetLeft, offsetTop, width, height, scale } = /** @type {VisualViewport} */ (visualViewport);
  // The dialog's zoom multiplies each of its lengths, and the root's zoom multiplies that.
  const zoom = 1 / scale;
  setStyle(
    dialog,
    `zoom: ${zoom / (document.documentElement.currentCSSZoom ?? 1)};
    left: ${(offsetLeft + width / 2) / zoom}px;
    top: ${(offsetTop + height / 2) / zoom}px;
    max-width: min(30em, ${width / zoom - 2 * MARGIN_PIXELS}px);
    max-height: ${height / zoom - 2 * MARGIN_PIXELS}px`,
  );
}
