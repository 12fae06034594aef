// @ts-check
// Runs first in a page inside the bench's frame, and lets the bench take the browser's part in WebMCP.
if (window.frameElement) {
  window.frameElement.dispatchEvent(new CustomEvent("bench:page", { detail: document }));
}
