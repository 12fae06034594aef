"""How figures are written, on the page and in the terminal alike."""

from datetime import UTC, datetime

from webmcp_sdk._core.observe.drift import describe_drift
from webmcp_sdk._core.observe.sentence import UNANSWERED
from webmcp_sdk._drivers.usage.calls import (
    DUPLICATE,
    EMPTY,
    OK,
    REPORTED,
    SEPARATOR,
    UNCONFIRMED,
    WHY,
    Detail,
    is_failure,
)
from webmcp_sdk._toolkit.usage.report import Call, Change, Goals, Reason, Revision, Totals

LISTED_INTENTS = 3  # of one journey, in a list of journeys

_REFUSERS = {
    "script": "the script",
    "sdk": "the SDK",
    "when": "the tool's when",
    "policy": "the policy",
    "rate_limit": "the rate limit",
    "middleware": "the site's middleware",
    "endpoint": "the endpoint",
}
# A status speaks for itself, and so do the fields of a form's errors.
_RULES = {
    "success_missed": "The answer did not match the tool's success option.",
    "errors": "The answer matched the tool's errors option.",
    "error_message": "The site showed an error message.",
    "not_reached": "The request did not reach the endpoint.",
    "rollback": "The transaction was rolled back.",
    "sign_in": "The site asked the visitor to sign in.",
    "refusal_sign": "The answer had a common sign of refusal.",
    "no_evidence": "The answer showed neither success nor failure.",
    "wrong_type": "The answer was not of the type that the tool reads.",
    "inner_read": "The tool's preview or lookup failed, so the call was not sent.",
    "incomplete": "The answer was cut short.",
    "error_result": "The result was marked as an error.",
    "doubtful_result": "The result had a common sign of refusal, but no isError.",
    "result_unseen": "The script could not see the result.",
    "form_unanswered": "The form gave no result in the page.",
    "no_response": "The form's handler stopped the submission, and gave the agent no result.",
}
# Why the SDK itself refuses a call, by code and status.
_SDK_REFUSALS = {
    ("unavailable", 409): "The tool had changed since the page listed it.",
    ("unavailable", 502): "The site could not be reached.",
    ("unavailable", 503): "The tools were switched off, or the ledger's store was down.",
    ("invalid_arguments", 413): "The arguments were too large.",
}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def number(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def share(part: int, whole: int) -> str:
    if not part:
        return "0%"
    percent = 100 * part / whole
    if percent < 0.1:
        return "<0.1%"
    return f"{percent:.0f}%" if part == whole or 10 <= percent <= 99 else f"{min(percent, 99.9):.1f}%"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "-"
    for limit, unit, size in ((1000, "ms", 1), (120_000, "s", 1000), (7_200_000, "min", 60_000)):
        if milliseconds < limit:
            return f"{milliseconds / size:.{1 if milliseconds < 10 * size else 0}f} {unit}"
    return f"{milliseconds / 3_600_000:.1f} h"


def moment(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def verdict(value: str) -> str:
    return {EMPTY: "found nothing", REPORTED: "reported a gap", DUPLICATE: "duplicate, not run"}.get(
        value, value
    )


def tone(value: str) -> str:
    """Returns the class of a verdict, which decides its colour."""
    return "failed" if is_failure(value) else value


def stop(ending: str) -> str:
    return {OK: "succeeded, then left", UNCONFIRMED: "unconfirmed, then left"}.get(ending) or verdict(ending)


def circumstances(failure: Reason | Detail) -> str:
    parts = (
        failure.status and f"HTTP {failure.status}",
        failure.refused_by and f"refused by {_REFUSERS.get(failure.refused_by, failure.refused_by)}",
        _raised(failure),
    )
    text = ", ".join(part for part in parts if part)
    return text and f"{text[0].upper()}{text[1:]}."


def _raised(failure: Reason | Detail) -> str:
    if failure.raised_at:
        return f"raised {failure.exception} at {failure.raised_at}"
    return f"raised {failure.exception}" if failure.exception not in (None, "HTTPException") else ""


def _drift_sentence(call: Reason | Detail) -> str | None:
    if not call.drift:
        return None
    return f"The tool no longer fitted the site: {describe_drift(call.drift, call.drift_argument)[0]}."


def causes(code: str, failure: Reason | Detail) -> list[str]:
    """Returns all that is known of why a call went wrong, the most telling first."""
    if code == DUPLICATE:
        return [UNANSWERED[DUPLICATE]]
    is_generic = failure.fields and failure.message == UNANSWERED["invalid_arguments"]
    lines = (
        _drift_sentence(failure),
        None if is_generic else failure.message,
        failure.fields and f"Missing or wrong: {failure.fields}",
        _RULES.get(failure.rule or ""),
        failure.refused_by == "sdk"
        and not failure.message
        and _SDK_REFUSALS.get((code, failure.status or 0)),
        circumstances(failure),
    )
    return [line for line in lines if line] or ([UNANSWERED[code]] if code in UNANSWERED else [])


def rule(name: str | None) -> str:
    return _RULES.get(name or "", "The answer led to a page that the SDK did not see.")


def reason_key(reason: Reason) -> str:
    """Returns a reason as the `why` of a search."""
    return SEPARATOR.join(str(getattr(reason, name) or "") for name in WHY)


def goal_summary(goals: Goals) -> str:
    text = f"{goals.reached:,} of {counted(goals.journeys, 'journey')} reached a goal"
    return text + (f", in a median of {counted(goals.median_calls, 'call')}." if goals.median_calls else ".")


def comparison(change: Change) -> list[tuple[str, str, str, str]]:
    """Returns each measure's name, its value before and after, and the verdict."""

    def values(revision: Revision) -> tuple[str, ...]:
        calls, parts = revision.calls, (revision.successes, revision.retries)
        size = (
            f"{number(revision.mean_result_chars)} chars, of {revision.results:,}"
            if revision.results
            else "-"
        )
        return *(f"{share(part, calls)}, {part:,} of {calls:,}" for part in parts), size

    verdicts = (change.success, change.retries, change.result_size)
    names = ("Success", "Retries", "Mean result")
    return list(zip(names, values(change.before), values(change.after), verdicts, strict=True))


def step(call: Call) -> str:
    if call.replay:
        return f"{call.tool} (replay)"
    return call.tool if call.verdict in (OK, REPORTED) else f"{call.tool} ({verdict(call.verdict)})"


def sample_notice(totals: Totals) -> str:
    return (
        f"Scripted sample traffic makes up {totals.sample_calls:,} of {counted(totals.calls, 'call')} here."
    )


def left_out_notice(totals: Totals) -> str:
    calls = counted(totals.sample_calls_left_out, "call")
    return f"These figures leave out {calls} of sample traffic, such as webmcp check makes."


def dropped_notice(totals: Totals) -> str:
    return (
        f"These figures leave out {counted(totals.dropped, 'call')} that could not be recorded, "
        "because the store was too slow or could not be written."
    )


def unconfirmed_notice(totals: Totals) -> str:
    return f"Counted as neither failures nor goals: {counted(totals.unconfirmed, 'unconfirmed call')}."


def duplicate_notice(totals: Totals) -> str:
    return f"Not counted as failures: {counted(totals.duplicates, 'duplicate')} that the SDK held back."


def replay_notice(totals: Totals) -> str:
    return f"Not counted as calls: {counted(totals.replays, 'replay')} of writes that had already run."


def intent(text: str) -> str:
    return f"Intent: “{text}”"


def remarks(call: Call) -> list[str]:
    detail = call.detail
    lines = {
        "Answered from the ledger: the write did not run again.": call.replay,
        "The write may have happened.": detail.outcome == "unknown" and detail.source != "page",
        "Seen only by the browser.": detail.source == "browser" and not detail.refused_by,
        "A declarative form.": detail.source == "form",
        "Registered by the page's own script.": detail.source == "page",
        f"Missing or wrong: {', '.join(detail.invalid_arguments)}": detail.invalid_arguments
        and not detail.fields,
        f"Invented: {', '.join(detail.unknown_arguments)}": detail.unknown_arguments,
        f"The agent said: {detail.missing_capability}": detail.missing_capability,
        f"Arguments: {detail.arguments}": detail.arguments,
        f"Result: {detail.result}": detail.result,
    }
    attributes = [f"{name} = {value}" for name, value in detail.attributes.items()]
    intents = [intent(detail.intent)] if detail.intent else []
    facts = [line for line, applies in lines.items() if applies]
    return intents + causes(call.verdict, detail) + facts + attributes
