"""The verdict, as JSON and for a terminal."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby

from rich.console import Console
from rich.text import Text

from webmcp_sdk._toolkit.check.facts import Inspection, Json
from webmcp_sdk._toolkit.check.rules import RULES, SEVERITIES, judge
from webmcp_sdk._toolkit.masking import Masker

VERSION = 1
_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}
_LONGEST_LINE = 600


def build_report(
    target: str, site: Inspection, ignored: Sequence[str], strict: bool, sign_in: Json | None
) -> Json:
    masker = Masker()
    masker.learn_sign_in(sign_in)
    masker.learn_found([probe.result for probe in site.probes])
    found = judge(site)
    findings = [one for one in found if {one.rule, f"{one.rule}:{one.tool}"}.isdisjoint(ignored)]
    failing = ("error", "warning") if strict else ("error",)
    return {
        "version": VERSION,
        "target": target,
        "passed": not any(finding.severity in failing for finding in findings),
        "pages": [page.path for page in site.pages],
        "tools": [tool.published() | {"annotations": tool.annotations} for tool in site.tools],
        "calls": [
            {"tool": one.tool, "arguments": one.arguments, "valid": not one.flaw} for one in site.probes
        ],
        "findings": [asdict(finding) | {"message": masker.text(finding.message)} for finding in findings],
        "ignored": len(found) - len(findings),
        "notes": list(dict.fromkeys(map(masker.text, site.notes))),
    }


def print_report(report: Json) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for (severity, rule, fix), findings in groupby(
        report["findings"], lambda finding: (finding["severity"], finding["rule"], finding["fix"])
    ):
        console.print(Text.assemble((severity, _STYLES[severity]), " ", (rule, "bold")))
        for finding in findings:
            subject = finding["tool"] or finding["page"]
            console.print(
                "  " + _plain(f"{subject}: {finding['message']}" if subject else finding["message"])
            )
        console.print(f"  Fix: {fix}\n", style="dim")
    for note in report["notes"]:
        console.print(f"Note: {_plain(note)}")
    console.print(_summary(report), style="bold green" if report["passed"] else "bold red")


def print_rules() -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for rule in RULES.values():
        console.print(Text.assemble((rule.severity, _STYLES[rule.severity]), " ", (rule.name, "bold")))
        console.print(f"  {rule.summary}")


def _summary(report: Json) -> str:
    checked = [_count(len(report[key]), key[:-1]) for key in ("tools", "pages")]
    if report["calls"]:
        checked.append(_count(len(report["calls"]), "call"))
    counts = Counter(finding["severity"] for finding in report["findings"])
    nouns = {"info": "suggestion"}
    found = ", ".join(_count(counts[name], nouns.get(name, name)) for name in SEVERITIES if counts[name])
    ignored = f" ({report['ignored']} ignored)" if report["ignored"] else ""
    return f"Checked {', '.join(checked)}: {found or 'no findings'}{ignored}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _plain(text: str) -> str:
    """Returns a site's text as one short printable line, so that it cannot steer or flood the terminal."""
    line = re.sub(" +", " ", "".join(character if character.isprintable() else " " for character in text))
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "..."
