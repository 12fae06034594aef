// Reports each call of the site's own tools and declarative forms, from the entries of page-log.js.
//
// A call leaves up to two traces: the browser's `toolactivated`, and its start, which is `execute` or `submit`.
// Chromium fires the event after the start, unless a form waits for the person. Other hosts fire it first,
// or never. Whichever trace comes first begins the call, and the other joins it.

import { beginCall, report } from "./journey.js";
import { awaitsPerson, findForm, watchForms } from "./page-forms.js";
import { noteSubmit, pageLog } from "./page-log.js";
import { outcomeOf, UNSEEN } from "./page-results.js";
import { modelContext, traffic } from "./site.js";

/** How long a polyfill may take to start a call, or a form's handler to start a navigation. */
const GRACE_MILLISECONDS = 100;

/** @type {PageOutcome} */
const UNANSWERED_FORM = { outcome: "unconfirmed", rule: "form_unanswered" };
/** @type {PageOutcome} */
const INVALID = { outcome: "not_dispatched", code: "invalid_arguments" };
/** @type {PageOutcome} */
const CANCELLED = { outcome: "not_dispatched", code: "cancelled" };

/** @type {Set<PageCall>} Calls that have not been reported yet. */
const open = new Set();
/** @type {Map<string, number>} By tool, the calls that have started and whose `toolactivated` is to come. */
const awaitingEvent = new Map();
/** @type {WeakMap<Event, PageCall>} */
const submissions = new WeakMap();
let isListening = false;

export function readPageLog() {
  for (const entry of pageLog.entries.splice(0)) {
    try {
      if (entry.type == "activate") onActivate(entry);
      else if (entry.type == "run") onRun(entry);
      else onSubmit(entry);
    } catch {} // the site's objects may throw when they are read
  }
  // Only now: the entries above are from before these listeners.
  try {
    if (!isListening) listen();
  } catch {} // a host may refuse listeners
}

function listen() {
  isListening = true;
  addEventListener("pagehide", () => {
    for (const call of open) end(call, withoutResult(call));
  });
  const listeners = { submit: noteSubmit, invalid: onInvalid, reset: onReset };
  watchForms(listeners);
  // Each registration fires this event, so the page is searched after a burst's first and last only.
  let timer = 0;
  modelContext()?.addEventListener?.("toolchange", () => {
    if (timer) return;
    watchForms(listeners);
    timer = setTimeout(() => {
      timer = 0;
      watchForms(listeners);
    });
  });
  modelContext()?.addEventListener?.("toolcancel", ({ toolName }) => {
    for (const call of waitingForms()) if (call.name == toolName) end(call, CANCELLED);
  });
}

/** @param {PageEntry} entry */
function onActivate(entry) {
  const started = awaitingEvent.get(entry.name);
  if (started) return void awaitingEvent.set(entry.name, started - 1);
  for (const earlier of waitingForms()) if (earlier.name == entry.name) end(earlier, UNANSWERED_FORM);

  const call = begin(entry);
  const form = (call.form = findForm(entry.name));
  if (form) call.source = "form";
  const isNative = !!entry.event?.isTrusted;
  setTimeout(
    () => {
      if (call.hasStarted || (form && !form.submitsItself && awaitsPerson(form))) return;
      // The browser submits a form at once, unless it refuses the arguments.
      end(call, form?.isWatched && isNative ? INVALID : withoutResult(call));
    },
    isNative ? 0 : GRACE_MILLISECONDS,
  );
}

/** @param {PageEntry} entry */
function onRun(entry) {
  const call = start(entry);
  outcomeOf(entry).then((outcome) => end(call, outcome));
  call.isReadOnly = entry.tool.annotations?.readOnlyHint === true;
}

/**
 * Handles an agent's submission, or the handler's `respondWith` for it.
 * @param {PageEntry} entry
 */
function onSubmit(entry) {
  const event = /** @type {Event} */ (entry.event);
  const call = submissions.get(event) ?? startSubmission(entry, event);
  if (entry.type != "respond") return;
  call.hasResponded = true;
  outcomeOf(entry).then((outcome) => end(call, outcome));
}

/**
 * @param {PageEntry} entry
 * @param {Event} event
 */
function startSubmission(entry, event) {
  const call = start(entry);
  call.source = "form";
  submissions.set(event, call);
  setTimeout(() => {
    if (call.hasResponded) return;
    // A handler may stop the event and then call `form.submit()`.
    const wasSent = !event.defaultPrevented || traffic.departures > 0;
    end(call, wasSent ? UNANSWERED_FORM : { outcome: "unknown", code: "server_error", rule: "no_response" });
  }, GRACE_MILLISECONDS);
  return call;
}

/**
 * Handles the person's press of the button of a form that the agent left invalid.
 * @param {Event} event
 */
function onInvalid({ target }) {
  for (const call of waitingForms()) {
    const form = /** @type {FoundForm} */ (call.form);
    if (form.element != /** @type {HTMLInputElement} */ (target).form) continue;
    setTimeout(() => call.hasStarted || awaitsPerson(form) || end(call, INVALID));
  }
}

/** @param {Event} event */
function onReset({ target }) {
  for (const call of waitingForms()) if (call.form?.element == target) end(call, CANCELLED);
}

const waitingForms = () =>
  [...open].filter(({ form, hasStarted }) => form && !form.submitsItself && !hasStarted);

/** @param {PageCall} call */
const withoutResult = (call) => (call.source == "form" ? UNANSWERED_FORM : UNSEEN);

/** @param {PageEntry} entry */
function begin({ name, at, page }) {
  const reported = beginCall({ name: name.replace(/[^\w.-]/g, "_").slice(0, 128) });
  reported.started = at;
  reported.page = page.slice(0, 256);
  /** @type {PageCall} */
  const call = { name, reported, source: "page" };
  open.add(call);
  return call;
}

/** @param {PageEntry} entry */
function start(entry) {
  let call = [...open].find(({ name, hasStarted }) => name == entry.name && !hasStarted);
  if (!call) {
    call = begin(entry);
    awaitingEvent.set(entry.name, (awaitingEvent.get(entry.name) ?? 0) + 1);
  }
  call.hasStarted = true;
  call.reported.started = entry.at; // the time that the person took does not count
  return call;
}

/**
 * Reports the end of a call. Only a call's first end counts.
 * @param {PageCall} call
 * @param {PageOutcome} outcome
 */
function end(call, outcome) {
  if (!open.delete(call)) return;
  report(call.reported, { source: call.source, read_only: !!call.isReadOnly, ...outcome });
}
