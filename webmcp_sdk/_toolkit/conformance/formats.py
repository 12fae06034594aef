"""A report as JSON, JUnit XML or a page."""

import json
import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from webmcp_sdk._toolkit.browser.transcript import compact_json
from webmcp_sdk._toolkit.conformance.report import Json, caveats, summary_table, verdict
from webmcp_sdk._toolkit.html import templates_in

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_json(report: Json) -> str:
    return json.dumps(report, indent=2, ensure_ascii=False, default=str) + "\n"


def as_junit(report: Json) -> str:
    def counts(tasks: list[Json]) -> dict[str, str]:
        return {"tests": str(len(tasks)), "failures": str(sum(not task["passed"] for task in tasks))}

    root = Element(
        "testsuites", counts(report["tasks"]), name="webmcp conformance", time=str(report["seconds"])
    )
    for site in report["sites"]:
        tasks = [task for task in report["tasks"] if task["site"] == site]
        suite = SubElement(root, "testsuite", counts(tasks), name=site)
        for task in tasks:
            case = SubElement(suite, "testcase", classname=site, name=task["id"], time=str(task["seconds"]))
            if not task["passed"]:
                message = "expected {expected}; {happened}".format(**task["failures"][0])
                SubElement(case, "failure", message=message).text = "\n".join(explain(task))
            SubElement(case, "system-out").text = "\n".join(map(compact_json, task["transcript"]))
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')


def as_html(report: Json) -> str:
    environment = templates_in(Path(__file__).parent)
    environment.filters["json"] = lambda value: (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    )
    return environment.get_template("report.html").render(
        report=report, table=summary_table(report), verdict=verdict(report), caveats=caveats(report)
    )


def explain(task: Json) -> list[str]:
    """Returns why a task failed, and how to run it again."""
    lines = []
    for failure in task["failures"]:
        lines += [f"expected: {failure['expected']}", f"happened: {failure['happened']}"]
        lines += [
            "differs:  {field}: expected {expected}, found {found}".format(**row) for row in failure["fields"]
        ]
    return [*lines, f"rerun:    {task['rerun']}"]
