// @ts-check
const supported = "modelContext" in document || "modelContext" in navigator;
const badge = /** @type {HTMLElement} */ (document.getElementById("support"));
badge.textContent = supported ? "On in this browser" : "Off in this browser";
badge.classList.add(supported ? "good" : "empty");
badge.hidden = false;

const form = /** @type {HTMLFormElement} */ (document.getElementById("sample"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const label = button.textContent;
form.addEventListener("submit", () =>
  Object.assign(button, { disabled: true, textContent: "Agents at work…" }),
);
// The Back button restores the page as it was left.
addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
