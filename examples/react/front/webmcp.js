// All that an owner adds to the front end, besides the script's tag.

import { invalidate, signOut } from "./store.js";

document.addEventListener("webmcp:result", invalidate); // so that the person sees what the agent has changed
window.webmcpHandlers = { sign_out: signOut };
