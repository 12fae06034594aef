"""Whether the SDK's tools still fit the site."""

from webmcp_sdk._core.observe.drift import describe_drift
from webmcp_sdk._toolkit.check.facts import Inspection
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule


@rule("error", "Compare the tool's route, form_page, form_selector and arguments with the site's form.")
def missing_form(site: Inspection) -> Problems:
    """Finds a form that is gone."""
    for mismatch in site.form_mismatches:
        if mismatch.reason:
            yield Problem(mismatch.reason, mismatch.tool, mismatch.page)


@rule("error", "Give the argument the field's present name, or remove it.")
def missing_field(site: Inspection) -> Problems:
    """Finds an argument that has no field."""
    for mismatch in site.form_mismatches:
        if mismatch.lacks:
            message = f"Its form has no field for {', '.join(mismatch.lacks)}."
            yield Problem(message, mismatch.tool, mismatch.page)


@rule("error", "Compare its extract= or result= with what the site answers today.")
def dead_selector(site: Inspection) -> Problems:
    """Finds an `extract` or `result` that finds nothing, with `--call`."""
    yield from _calls_with_drift(site, "selector", "type")


@rule("error", "Give the tool the present address and method.")
def missing_route(site: Inspection) -> Problems:
    """Finds a route that is gone, with `--call`."""
    yield from _calls_with_drift(site, "route")


@rule(
    "warning", 'Set success= to a CSS selector or a landing path that only a success has, or to "redirect".'
)
def always_unconfirmed(site: Inspection) -> Problems:
    """Finds a form's tool that needs `success`."""
    for tool in site.tools:
        if tool.sdk.get("unproven"):
            message = "It has no success=, so a page or a redirect in answer can only be unconfirmed."
            yield Problem(message, tool.name)


def _calls_with_drift(site: Inspection, *kinds: str) -> Problems:
    for probe in site.probes:
        if probe.drift and probe.drift in kinds and not probe.flaw:
            change, _ = describe_drift(probe.drift, None)
            yield Problem(f"When it was called, {change}.", probe.tool)
