// Fetches one of the site's pages as an inert document.

import { isCrossOrigin } from "./site.js";

/**
 * Fetches a page with XMLHttpRequest, because Trusted Types forbid DOMParser. It never rejects: a failure has
 * status 0.
 * @param {string} url
 * @param {Headers} [headers]
 * @param {string} [charset] to read it in, whatever it says itself
 * @returns {Promise<XMLHttpRequest>}
 */
export const loadPage = (url, headers, charset) =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.setRequestHeader("Accept", "text/html");
    request.setRequestHeader("Cache-Control", "no-cache");
    headers?.forEach((value, name) => request.setRequestHeader(name, value));
    if (isCrossOrigin) request.withCredentials = true;
    if (charset) request.overrideMimeType("text/html;charset=" + charset);
    request.responseType = "document";
    request.onloadend = () => resolve(request);
    request.send();
  });
