// The modules that both scripts use.
//
// The first script is main.js with all that it imports. The second is call.js with the rest. A module that both
// import exists once, in the first, and the second gets it from SHARED_MODULES. The build checks that list.

import * as journey from "./journey.js";
import * as pageLog from "./page-log.js";
import * as pageValues from "./page-values.js";
import * as registry from "./registry.js";
import * as site from "./site.js";
import * as storedList from "./stored-list.js";
import * as visitor from "./visitor.js";
import * as withdrawnTools from "./withdrawn-tools.js";

/**
 * Returns a module of the first script. This is the second script's `require`.
 * @type {(path: string) => unknown}
 */
export const sharedModule = (path) => {
  /** @type {Record<string, unknown>} */
  const SHARED_MODULES = {
    "./journey.js": journey,
    "./page-log.js": pageLog,
    "./page-values.js": pageValues,
    "./registry.js": registry,
    "./site.js": site,
    "./stored-list.js": storedList,
    "./visitor.js": visitor,
    "./withdrawn-tools.js": withdrawnTools,
  };
  return SHARED_MODULES[path];
};
