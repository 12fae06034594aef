"""Writes the messages that tell the owner that a tool no longer fits its site."""

from webmcp_sdk._core.answer import Drift
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.record import CallRecord

# What has changed, and what to do about it.
_WORDS = {
    "form": (
        "its page has no form that fits it",
        "Compare its route, form_page and arguments with the site's form.",
    ),
    "field": (
        "its form has no field for {argument}",
        "Give the argument the field's present name, or remove it.",
    ),
    "selector": (
        "nothing that its extract=, result= or save= names was found",
        "Compare those with what the site answers today.",
    ),
    "type": (
        "the site answered with another type than its result= or extract= reads",
        "See whether its route gives a page where it gave JSON, or the reverse.",
    ),
    "route": (
        "the site does not have its route, or its form's page",
        "Give the tool the present address and method.",
    ),
}


def describe_drift(drift: str, argument: str | None) -> tuple[str, str]:
    """Returns a clause that says what has changed, and a sentence of advice."""
    change, advice = _WORDS[drift]
    return change.format(argument=f"the argument {argument}" if argument else "an argument"), advice


def log_drift(call: CallRecord) -> None:
    assert call.drift is not None
    change, advice = describe_drift(call.drift, call.drift_argument)
    message = "%s no longer fits the site (drift: %s): %s. %s"
    log_fault(message, call.tool, call.drift, change, advice, traceback=False)


def browser_can_see(drift: Drift, tool: Tool) -> bool:
    """True if the script could have found this drift. It sees forms' pages, and the reads inside a call."""
    return bool(tool.inner_reads) or ("formPage" in tool.definition and drift in ("form", "field", "route"))
