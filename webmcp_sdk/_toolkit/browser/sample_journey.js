// Starts the tab's journey before the SDK's script does, under a name that marks its calls as sample traffic.
try {
  const name = crypto.getRandomValues(new Uint32Array(3)).join("");
  sessionStorage.webmcp ??= JSON.stringify({ journey: "sample-" + name });
} catch {
  // A blank or sandboxed document has no storage.
}
