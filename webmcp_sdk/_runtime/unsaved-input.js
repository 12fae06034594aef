// Knows whether the person has entered something that leaving the page would lose.

const SEARCH = "[type=search], [role=search] *, search *, [role=searchbox]";
const CHOICE = "select, [type=checkbox], [type=radio], [type=range], [type=color]";
const NOT_TYPED = `${CHOICE}, [type=hidden], [type=submit], [type=button], [type=reset], [type=image]`;

/**
 * What each control held before the person changed it. A framework may keep `defaultValue` equal to `value`.
 * @type {Map<any, string>}
 */
const originals = new Map();

/**
 * @param {any} control
 * @param {boolean} [byDefault] what the page's HTML gave it, and not what it holds now
 * @returns {string}
 */
function contentOf(control, byDefault) {
  if (control.matches("select")) {
    const options = [...control.options];
    const chosen = options.filter((option) => (byDefault ? option.defaultSelected : option.selected));
    if (byDefault && !chosen.length && !control.multiple) return "0";
    return chosen.map((option) => option.index).join();
  }
  if (control.matches("[type=checkbox], [type=radio]")) {
    return String(byDefault ? control.defaultChecked : control.checked);
  }
  if (control.matches("input, textarea")) return byDefault ? control.defaultValue : control.value;
  return byDefault ? "" : control.textContent;
}

/** @param {Event} event */
function remember(event) {
  const control = event.composedPath()[0];
  if (!event.isTrusted || !(control instanceof Element) || originals.has(control)) return;
  // A choice has no `beforeinput`, so it has changed already.
  originals.set(control, contentOf(control, event.type == "input"));
}

addEventListener("beforeinput", remember, true);
addEventListener("input", remember, true);

// The person may have begun to type before this script had loaded.
if (navigator.userActivation?.hasBeenActive) {
  const control = document.activeElement;
  if (control?.matches("input, textarea")) originals.set(control, contentOf(control, true));
}

/** @param {HTMLFormElement | null | undefined} form */
const isSignInForm = (form) =>
  !!form?.querySelector("[type=password]") &&
  form.querySelectorAll(`textarea, input:not(${NOT_TYPED})`).length <= 2;

/**
 * Searches, filters and sign-in forms hold nothing that the person means to save.
 * @param {any} control
 */
function isWorthKeeping(control) {
  if (control.matches(SEARCH) || isSignInForm(control.form)) return false;
  if (control.matches(CHOICE)) return control.form?.getAttribute("method")?.toLowerCase() == "post";
  // A page's script empties a box once it has saved its text.
  return contentOf(control).trim() != "";
}

export function hasUnsavedInput() {
  for (const [control, original] of originals) {
    if (!control.isConnected) originals.delete(control);
    else if (contentOf(control) != original && isWorthKeeping(control)) return true;
  }
  return false;
}
