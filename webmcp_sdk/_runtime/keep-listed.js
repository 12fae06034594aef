// Decides which tools stay listed after a write. withdrawn-tools.js, in the first script, lists them.

import { GUARD_MILLISECONDS, catalog } from "./site.js";
import { changeKept } from "./withdrawn-tools.js";

const DESCRIPTION = "Not available now. The same arguments as before give the result of the earlier call.";

/**
 * @param {Tool} tool
 * @param {Write} write
 */
export function keepListed(tool, { id }) {
  // A tool that was made for one visitor may have their data among its choices.
  if (!catalog.perVisitor || !tool.once || !tool.annotations.consequentialHint || tool.perVisitor) return;
  const withdrawn = { ...tool, description: DESCRIPTION, withdrawn: true };
  changeKept((tools) => [
    ...tools.filter((other) => other.tool.name != tool.name),
    { tool: withdrawn, id, until: Date.now() + GUARD_MILLISECONDS },
  ]);
}

/** @param {Write[]} writes those that a call can still be a repeat of */
export function stopListingOthers(writes) {
  changeKept((tools) => tools.filter(({ id }) => writes.some((write) => write.id == id)));
}
