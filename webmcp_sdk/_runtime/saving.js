// Stores what a tool's `save` takes from an answer. The server works that out, in _core/results/saving.py.

/**
 * Stores what the answer carries, and returns the answer as it would be without `save`.
 * @param {Call} call
 * @param {[result: Result, flags: Flags]} answer
 * @returns {[result: Result, flags: Flags]}
 */
export function takeSaves(call, [result, flags]) {
  if (!flags.has("save")) return [result, flags];
  const { save, ...forPage } = result.response;
  for (const [store, key, text] of save) {
    try {
      (store == "cookie" ? setCookie : setItem)(store, key, text);
    } catch {
      call.couldNotSave = true;
    }
  }
  return "response" in forPage
    ? [{ ...result, ...forPage }, flags]
    : [result.result, new Set([...flags].filter((flag) => flag != "split"))];
}

/** @type {(store: string, key: string, text: string | null) => void} */
function setItem(store, key, newValue) {
  const storageArea = store == "local_storage" ? localStorage : sessionStorage;
  const oldValue = storageArea.getItem(key);
  if (newValue == oldValue) return;
  if (newValue == null) storageArea.removeItem(key);
  else storageArea.setItem(key, newValue);
  // Browsers tell only other tabs. An app that follows those then follows this change too.
  dispatchEvent(new StorageEvent("storage", { key, oldValue, newValue, storageArea, url: location.href }));
}

/** @type {(store: string, key: string, text: string | null) => void} */
function setCookie(_, key, text) {
  const pair = `${key}=${encodeURIComponent(text ?? "")}`;
  const secure = location.protocol == "https:" ? "; Secure" : "";
  document.cookie = `${pair}; Path=/; SameSite=Lax${secure}${text == null ? "; Max-Age=0" : ""}`;
  // A browser drops a cookie that is too long, or that an HttpOnly one stands in the way of.
  if (text != null && !document.cookie.split("; ").includes(pair)) throw Error();
}
