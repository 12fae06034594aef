// Runs a write at most once, however the agent repeats it.
//
// Equal writes take turns, across tabs. Each one is noted before it is sent, and a later equal call finds:
//
//   a write whose result the agent may not have    it is sent again with the same id, and the ledger replays it
//   a write whose result the agent was given       it is a `duplicate`, unless `repeat` is higher
//   nothing                                        it runs

import { runHandler } from "./client-tools.js";
import { requestDigest, storageKey } from "./digests.js";
import { findDuplicate, rememberClientResult } from "./duplicates.js";
import { askLedger, exchange } from "./exchange.js";
import { failure, isUnknown } from "./failure.js";
import { withState } from "./journey.js";
import { takeLock } from "./locks.js";
import { navigationNoted } from "./navigated-cookies.js";
import { offerRepeat } from "./repeat-argument.js";
import { ignore, traffic, untilAborted } from "./site.js";
import { keepListed } from "./keep-listed.js";
import { changeWrites } from "./write-history.js";

/** @type {WeakMap<Write, number>} When an earlier write was first sent, if its ledger has told the time. */
const sentByLedgersClock = new WeakMap();

/** @type {(tool: Tool) => boolean} */
export const isGuarded = ({ once, client, annotations }) =>
  !!(once || (client && annotations.consequentialHint && !annotations.readOnlyHint));

/**
 * @param {Call} call
 * @param {WriteSteps} steps
 * @returns {Promise<Result>}
 */
export async function writeOnce(call, steps) {
  const key = storageKey(call);
  call.releaseLock = await takeLock(`webmcp ${key}`, call.signal).catch(() => {
    const advice = "It may yet take effect: check before repeating it.";
    throw failure(endedBy(call), `An identical call is still in progress. ${advice}`, "unknown");
  });
  await navigationNoted;
  const earlier = await changeHistory(call, (writes) => writes);
  const equal = earlier.filter((write) => write.key == key && write.count >= (call.repeat ?? 1)).reverse();

  /** @type {Write | undefined} A write that the ledger does not have, but that may still be on its way. */
  let missing;
  for (const write of equal) {
    if (write.finished || call.tool.client) {
      const duplicate = await findDuplicate(call, write, steps);
      if (duplicate) return duplicate;
    } else if (await isInLedger(call, write, steps)) {
      const result = await sendAgain(call, write, steps, true);
      if (result) return result;
    } else {
      missing ??= write;
    }
  }
  if (call.tool.withdrawn && !missing) {
    throw failure("unavailable", `${call.tool.name} is not offered right now. List the tools again.`);
  }
  await steps.confirm().catch((problem) => {
    throw missing && problem?.isError && problem.code != "declined" ? afterEqualCall(problem) : problem;
  });
  return (missing && (await sendAgain(call, missing, steps, false))) || sendNew(call, key, steps);
}

/** @type {(call: Call, change: (writes: Write[]) => Write[]) => Promise<Write[]>} */
const changeHistory = (call, change) => untilAborted(changeWrites(change), call.signal);

/** @param {Call} call */
const endedBy = (call) => (call.signal.reason?.name == "TimeoutError" ? "timeout" : "cancelled");

/** @param {Result} problem what kept this call from being sent */
const afterEqualCall = ({ code, error }) =>
  failure(
    code,
    `${error} An equal call was sent before. It may have taken effect: check before repeating it.`,
    "unknown",
  );

/**
 * @param {Call} call
 * @param {Write} write
 * @param {WriteSteps} steps
 */
async function isInLedger(call, write, steps) {
  call.dispatched = true; // whatever goes wrong from here, the earlier write may have run
  const state = await askLedger({ ...call, id: write.id }, await steps.build(true)).catch(ignore);
  call.signal.throwIfAborted();
  if (!state || state.ledger != write.ledger) return false;
  sentByLedgersClock.set(write, Math.max(state.time - (Date.now() - write.sent), 0));
  return state.entered;
}

/**
 * @param {Call} call
 * @param {number} key
 * @param {WriteSteps} steps
 */
async function sendNew(call, key, steps) {
  call.dispatched = false;
  const request = call.tool.client ? undefined : await steps.build();
  if (request) {
    call.digest = await requestDigest(call, call.id);
    // Bound to one ledger, the write cannot run again on a host that has another.
    ({ ledger: call.ledger, time: call.ledgerTime } = await askLedger(call, request));
  }
  const write = {
    key,
    id: call.id,
    ledger: call.ledger,
    count: call.repeat ?? 1,
    started: call.started,
    sent: Date.now(),
    indexes: [call.index],
  };
  call.write = write;
  await changeHistory(call, (writes) => [...writes, write]);
  keepListed(call.tool, write);
  return request ? exchange(call, request) : runHandler(call);
}

/**
 * Sends the call under an earlier write's id.
 * @param {Call} call
 * @param {Write} write
 * @param {WriteSteps} steps
 * @param {boolean} isKnown the ledger has that write
 * @returns {Promise<Result | undefined>} undefined if the call must run as a new write after all
 */
async function sendAgain(call, write, steps, isKnown) {
  const request = await steps.build().catch((problem) => {
    if (!problem?.isError) throw problem;
    // The first call may have done away with its own form, as a deletion does. Its answer needs no form.
    if (isKnown) return steps.build(true);
    throw afterEqualCall(problem);
  });
  // The ledger tells the agent's repeat from a retry by its index, and another tab may have used this one.
  while (write.indexes.includes(call.index)) call.index = withState((state) => ++state.calls);
  write.indexes.push(call.index);
  await changeHistory(call, (writes) => writes.map((other) => (other.id == write.id ? write : other)));

  const ownId = call.id;
  Object.assign(call, { id: write.id, ledger: write.ledger, firstSent: write.sent, write });
  call.ledgerTime = sentByLedgersClock.get(write) || 0;
  call.digest = await requestDigest(call, write.id);
  const result = await exchange(call, request);
  if (!isUnknown(result)) return result;

  // The key leaves out secrets and files, so a call with another password only looks like a repeat.
  const isAnotherCall = call.flags.has("mismatch");
  const hasReadSince = call.ended && withState((state) => state.read) >= call.ended;
  if (!isAnotherCall && !hasReadSince) {
    if (result.code != "conflict") return result;
    // After a change of visitor, no read tool may be left with which to check.
    const advice = `Only if it has not, add ${offerRepeat(call.tool, write.count + 1)}.`;
    return { ...result, error: `${result.error} ${advice}` };
  }
  if (!isAnotherCall) await changeHistory(call, (writes) => writes.filter(({ id }) => id != write.id));
  Object.assign(call, { id: ownId, flags: new Set() });
  call.firstSent = call.ended = call.isRecorded = call.write = undefined;
}

/**
 * Notes what became of a call that is not a read, and lets the next equal one have its turn.
 * @param {Call} call
 * @param {Result} result
 * @param {boolean} isDelivered as far as the page knows, the agent will get the result
 */
export async function finishWrite(call, result, isDelivered) {
  const { write, tool } = call;
  const isRefused = result.isError && !isUnknown(result);
  try {
    const isBuiltIn = tool.path?.startsWith("/_webmcp/"); // it changes nothing on the site
    if (!write && (isGuarded(tool) || isRefused || isBuiltIn)) return;
    const began = write?.started ?? call.started;
    // A client tool's result cannot be replayed, so it makes no difference whether the agent got it.
    const isSettled = (isDelivered || tool.client) && !isUnknown(result);
    if (write && isSettled && !isRefused) {
      write.finished = Date.now();
      if (tool.once && traffic.navigating) write.navigates = true;
      if (tool.client) rememberClientResult(call, result);
      keepListed(tool, write);
    }
    /** @param {Write} other */
    const isKept = (other) => {
      if (other.id == write?.id) return !(isSettled && isRefused);
      if (isRefused) return true; // it changed nothing
      if (write && other.key == write.key) {
        const isSuperseded = other.count < write.count || (other.finished ?? Infinity) <= began;
        return !(write.finished && isSuperseded);
      }
      return !other.finished || other.finished > began;
    };
    await changeWrites((writes) =>
      writes.filter(isKept).map((other) => (other.id == write?.id ? write : other)),
    );
  } finally {
    call.releaseLock?.();
  }
}
