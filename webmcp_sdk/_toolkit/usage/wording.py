"""How figures are written, on the page and in the terminal alike."""

from webmcp_sdk._drivers.usage.calls import EMPTY, OK, REPORTED, is_failure
from webmcp_sdk._toolkit.usage.report import Call, Totals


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


def duration(milliseconds: float) -> str:
    for limit, unit, size in ((1000, "ms", 1), (120_000, "s", 1000), (7_200_000, "min", 60_000)):
        if milliseconds < limit:
            return f"{milliseconds / size:.{1 if milliseconds < 10 * size else 0}f} {unit}"
    return f"{milliseconds / 3_600_000:.1f} h"


def moment(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def verdict(value: str) -> str:
    return {EMPTY: "found nothing", REPORTED: "reported a gap"}.get(value, value)


def tone(value: str) -> str:
    """The class of a verdict, which decides its colour."""
    return "failed" if is_failure(value) else value


def step(call: Call) -> str:
    if call.replay:
        return f"{call.tool} (replay)"
    return call.tool if call.verdict in (OK, REPORTED) else f"{call.tool} ({verdict(call.verdict)})"


def sample_notice(totals: Totals) -> str:
    return (
        f"Scripted sample traffic makes up {totals.sample_calls:,} of {counted(totals.calls, 'call')} here."
    )


def dropped_notice(totals: Totals) -> str:
    return (
        f"These figures leave out {counted(totals.dropped, 'call')} that could not be recorded, "
        "because the store was too slow or could not be written."
    )


def replay_notice(totals: Totals) -> str:
    return f"Not counted as calls: {counted(totals.replays, 'replay')} of writes that had already run."


def remarks(call: Call) -> list[str]:
    detail = call.detail
    lines = {
        "Answered from the ledger: the write did not run again.": call.replay,
        "The write may have happened.": detail.outcome == "unknown",
        "Seen only by the browser.": detail.source == "browser",
        "Submitted as a form.": detail.source == "form",
        f"Missing or wrong: {', '.join(detail.invalid_arguments)}": detail.invalid_arguments,
        f"Invented: {', '.join(detail.unknown_arguments)}": detail.unknown_arguments,
        f"The agent said: {detail.missing_capability}": detail.missing_capability,
        f"Arguments: {detail.arguments}": detail.arguments,
        f"Result: {detail.result}": detail.result,
    }
    attributes = [f"{name} = {value}" for name, value in detail.attributes.items()]
    return [line for line, applies in lines.items() if applies] + attributes
