// Notes which cookies were changed by the page that a write navigated to, as when it shows a flash message.
// Such a change is no sign of another visitor, so it must not let an identical call run.

import { readState } from "./journey.js";
import { base, briefly } from "./site.js";
import { askAboutVisitor } from "./withdrawn-tools.js";
import { changeWrites } from "./write-history.js";

/** A page that loads later than this is not taken for the write's own. */
const NAVIGATION_MILLISECONDS = 15_000;

async function noteChanges() {
  const write = readState().writes?.[base]?.findLast(({ navigates }) => navigates);
  if (!write || write.navigatedChanges || Date.now() - (write.finished ?? 0) > NAVIGATION_MILLISECONDS)
    return;
  const { changes = [] } = await askAboutVisitor(write.id);
  await changeWrites((writes) =>
    writes.map((other) => (other.id == write.id ? { ...other, navigatedChanges: changes } : other)),
  );
}

/** Begins as the page loads. It never rejects. */
export const navigationNoted = briefly(noteChanges());
