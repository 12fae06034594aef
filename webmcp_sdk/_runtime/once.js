// A write whose result the agent never saw keeps its id, so that repeating it cannot run it twice.

import { askLedger, exchange, isEntered } from "./exchange.js";
import { broken, isUnknown } from "./failure.js";
import { randomId, withState } from "./journey.js";
import { base, isObject } from "./site.js";

/** The ledger keeps a call for an hour. */
const PENDING_MILLISECONDS = 50 * 60_000;
const MAX_PENDING = 100;

/** Ids in use on this page. Two equal calls at once are two wishes, so they do not share one. */
const active = new Set();

/**
 * @param {Call} call
 * @param {(skipsForm?: boolean) => Promise<Outgoing>} build
 * @returns {Promise<Result>}
 */
export async function writeOnce(call, build) {
  const key = shortDigest(call);
  const earlier = withState((state) => {
    state.pending = state.pending.filter(([, , sent]) => Date.now() - sent < PENDING_MILLISECONDS);
    return state.pending.find(([other, id]) => other == key && !active.has(id));
  });
  if (earlier) [, call._id, call._firstSent, call._ledger] = earlier;
  call._dispatched = !!earlier;
  active.add(call._id);

  const request = await (earlier && call._tool.formPage ? rebuild(call, build) : build());
  if (!earlier) {
    // Bound to one ledger, the write cannot run again on a host that has another.
    call._ledger = (await askLedger(call, request)).ledger;
    withState(
      (state) =>
        (state.pending = [...state.pending.slice(-MAX_PENDING), [key, call._id, Date.now(), call._ledger]]),
    );
  }
  const result = await exchange(call, request);
  if (!earlier || !isUnknown(result)) return result;

  // Secrets are not part of the digest, so a sign-in with another password only looks like a repeat.
  const isAnotherCall = call._tool.sensitive && /mismatch/.test(call._flags);
  const hasCheckedSince = call._ended && withState((state) => state.read) >= call._ended;
  if (!isAnotherCall && !hasCheckedSince) return result;
  releasePending(call, true);
  call._id = randomId();
  call._flags = "";
  call._firstSent = call._ended = call._isRecorded = undefined;
  return writeOnce(call, build);
}

/**
 * The first call may have done away with its own form, as a deletion does. Its answer needs no form.
 * @param {Call} call
 * @param {(skipsForm?: boolean) => Promise<Outgoing>} build
 */
const rebuild = (call, build) =>
  build().catch(async (problem) => {
    if (!problem?.isError) throw problem;
    const request = await build(true);
    if (await isEntered(call, request)) return request;
    throw broken(call, problem.code, problem.error + " An equal call was sent before.");
  });

/**
 * @param {Call} call
 * @param {boolean} settled the agent now knows what became of the write
 */
export function releasePending(call, settled) {
  if (active.delete(call._id) && settled) {
    withState((state) => (state.pending = state.pending.filter(([, id]) => id != call._id)));
  }
}

/**
 * The same for equal values, in whatever order their keys came.
 * @param {unknown} values
 * @param {string[]} [blindTo]
 */
export const canonicalJson = (values, blindTo) =>
  JSON.stringify(values, (key, value) =>
    blindTo?.includes(key)
      ? 0
      : isObject(value) && !value.rawJSON
        ? Object.fromEntries(
            Object.keys(value)
              .sort()
              .map((name) => [name, value[name]]),
          )
        : value,
  );

/**
 * Short, and blind to secrets, so that storage gives nothing away. The server tells apart calls that collide.
 * @param {Call} call
 */
function shortDigest({ _tool: tool, _values: values }) {
  let hash = 0;
  for (const character of canonicalJson([base, tool.name, values], tool.sensitive)) {
    hash = Math.imul(hash ^ character.charCodeAt(0), 16777619);
  }
  return hash;
}
