"""Every rule, and the findings that they make of the facts."""

from dataclasses import dataclass
from typing import get_args

from webmcp_sdk._toolkit.check.facts import Inspection
from webmcp_sdk._toolkit.check.rules import (
    calls,
    catalog,
    drift,
    forms,
    guesswork,
    hints,
    registration,
    schemas,
    secrets,
    trials,
    values,
)
from webmcp_sdk._toolkit.check.rules.rule import Rule, Severity

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_MODULES = (registration, trials, schemas, catalog, guesswork, hints, secrets, values, forms, drift, calls)
RULES = {rule.name: rule for module in _MODULES for rule in vars(module).values() if isinstance(rule, Rule)}


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    tool: str | None
    page: str | None
    message: str
    fix: str


def judge(site: Inspection) -> list[Finding]:
    """Applies every rule, and returns the findings with the gravest first."""
    findings = [
        Finding(rule.name, rule.severity, problem.tool, problem.page, problem.message, rule.fix)
        for rule in RULES.values()
        for problem in dict.fromkeys(rule.find(site))
    ]
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
