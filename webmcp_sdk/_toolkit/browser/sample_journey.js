// Starts the tab's journey before the SDK's script does, under a name that marks its calls as a command's.
{
  const start = () => {
    try {
      const name = crypto.getRandomValues(new Uint32Array(3)).join("");
      sessionStorage.webmcp ??= JSON.stringify({ journey: "sample-check-" + name });
    } catch {
      // A blank or sandboxed document has no storage.
    }
  };
  start();
  document.addEventListener("readystatechange", start); // a page may clear its storage as it loads
}
