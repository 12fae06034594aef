// The app's state. It knows nothing of agents.

const listeners = new Set();
let version = 0;

export const getToken = () => localStorage.getItem("access_token");

export function setToken(token) {
  if (token) localStorage.setItem("access_token", token);
  else localStorage.removeItem("access_token");
  invalidate();
}

export const signOut = () => setToken(null);

/** Has the views fetch their data again. */
export function invalidate() {
  version++;
  for (const listener of listeners) listener();
}

export const getVersion = () => version;

export function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

addEventListener("storage", invalidate); // another tab has signed in or out

export async function api(path, { headers, ...options } = {}) {
  if (getToken()) headers = { ...headers, Authorization: `Bearer ${getToken()}` };
  const response = await fetch(`${API}/api/v1${path}`, { headers, ...options });
  const body = await response.json();
  if (response.status == 403) signOut();
  if (!response.ok) throw Error(body.detail[0].msg ?? body.detail);
  return body;
}
