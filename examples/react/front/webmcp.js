// All that an owner adds to the front end, besides the script's tag.

import { getToken, invalidate, setToken, subscribe } from "./store.js";

document.addEventListener("webmcp:request", ({ detail }) => {
  if (getToken()) detail.headers.set("Authorization", `Bearer ${getToken()}`);
});
document.addEventListener("webmcp:result", ({ detail }) => {
  if (detail.response?.access_token) setToken(detail.response.access_token);
  else invalidate();
});
window.webmcpHandlers = { sign_out: () => setToken(null) };
subscribe(() => document.dispatchEvent(new Event("webmcp:refresh")));
