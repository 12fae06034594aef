// A page that Back restores from memory may be private, or hold forms that were sent already.
addEventListener("pageshow", (event) => event.persisted && location.reload());
