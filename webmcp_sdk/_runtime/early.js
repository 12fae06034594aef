// The entry of the blocking script of `observe_early`, which runs before the page's own scripts.

import { watchPage } from "./page-log.js";

// React minds a strange element at the start of a head that it hydrates.
document.currentScript?.remove();
watchPage();
// A polyfill's file has run when its `load` fires, and the next script has not.
document.addEventListener("load", watchPage, true);
