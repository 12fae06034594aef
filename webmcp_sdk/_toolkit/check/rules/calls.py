"""What came of calling the read-only tools."""

from collections.abc import Iterator
from typing import Any

from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.check.facts import Inspection, Probe
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule

RESULT_CHARS = 1500  # Chrome's budget

_BREAKAGES = {
    "server_error": "broke on the server",
    "timeout": "did not answer in time",
    "network": "could not reach the server",
    "result_lost": "gave no result",
}


@rule("error", "Mend the tool. Made-up arguments may find nothing, but should not break it.")
def call_failed(site: Inspection) -> Problems:
    """Finds a server error, a time-out or no result, with `--call`."""
    for probe in _completed(site):
        if not probe.drift and (breakage := _BREAKAGES.get(_code(probe))):
            yield Problem(f"{_called(probe)}, it {breakage}.", probe.tool)


@rule("error", 'Return {"isError": true, "error": "what to do"}. A thrown message never reaches the agent.')
def call_threw(site: Inspection) -> Problems:
    """Finds an `execute` that threw, with `--call`. It needs a URL."""
    for probe in _completed(site):
        if _code(probe) == "tool_error":
            yield Problem(f"{_called(probe)}, it threw.", probe.tool)


@rule(
    "warning", "If it writes, drop readOnlyHint. If it only reads, as a GraphQL query does, ignore this rule."
)
def read_only_sent_write(site: Inspection) -> Problems:
    """Finds a request that the check had to block, with `--call`. It needs a URL."""
    for probe in site.probes:
        if probe.stopped:
            yield Problem(
                f"During its call the page tried {probe.stopped[0]}, which was stopped.", probe.tool
            )


@rule(
    "warning", 'Check the arguments, since the browser does not, and return {"isError": true, "error": ...}.'
)
def invalid_arguments_accepted(site: Inspection) -> Problems:
    """Finds invalid arguments that got no error, with `--call`."""
    for probe in _completed(site):
        if probe.flaw and not probe.failed:
            yield Problem(f"{_called(probe)}, it reported no error.", probe.tool)


@rule("warning", f"Return a total and a first page, within {RESULT_CHARS:,} characters.")
def long_result(site: Inspection) -> Problems:
    """Finds a result of over 1,500 characters, with `--call`."""
    for probe in _completed(site):
        if not probe.flaw and (size := len(compact_json(probe.result))) > RESULT_CHARS:
            yield Problem(
                f"{_called(probe)}, it returned {size:,} characters, over Chrome's budget.", probe.tool
            )


@rule("info", "Return the value itself.")
def wrapped_result(site: Inspection) -> Problems:
    """Finds an MCP `content` envelope, with `--call`."""
    for probe in _completed(site):
        if _is_envelope(probe.result):
            yield Problem("It returns an MCP content envelope, which no host unwraps.", probe.tool)


def _completed(site: Inspection) -> Iterator[Probe]:
    """Returns the calls that the guard did not cut short. The others say nothing about a tool's answers."""
    return (probe for probe in site.probes if not probe.stopped)


def _code(probe: Probe) -> str:
    return str(probe.result.get("code")) if probe.failed and isinstance(probe.result, dict) else ""


def _called(probe: Probe) -> str:
    return f"Called with {probe.flaw or compact_json(probe.arguments)}"


def _is_envelope(result: Any) -> bool:
    parts = result.get("content") if isinstance(result, dict) else None
    if not (
        isinstance(parts, list) and parts and result.keys() <= {"content", "isError", "structuredContent"}
    ):
        return False
    return all(isinstance(part, dict) and part.get("type") == "text" for part in parts)
