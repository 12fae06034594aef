"""`webmcp conformance`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.launch import NO_PLAYWRIGHT
from webmcp_sdk._toolkit.cli.reports import check_writable, write_report


def command(
    sites: Annotated[
        list[str] | None, Argument(metavar="SITE", help="The golden sites to test.", show_default="all eight")
    ] = None,
    task: Annotated[list[str] | None, Option(metavar="ID", help="Run only this task. Repeatable.")] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="Test this running site instead of the golden ones.")
    ] = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="The task file for --url.")] = None,
    sign_in: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --url: start from this saved sign-in."),
    ] = None,
    agent: Annotated[
        Literal["reference", "null"], Option(help="The null agent does nothing, and should pass nothing.")
    ] = "reference",
    host: Annotated[
        Literal["native", "injected"], Option(help="Chromium's own WebMCP, or a stand-in like WindTunnel's.")
    ] = "native",
    no_webmcp: Annotated[bool, Option("--no-webmcp", help="Walk the pages, with no tools.")] = False,
    seed: Annotated[int, Option(help="Vary the golden sites' facts.")] = 0,
    scale: Annotated[int, Option(min=1, help="Multiply the golden sites' records.")] = 1,
    otlp_port: Annotated[
        int | None,
        Option(min=1, max=65535, help="With --url: receive the site's spans here, and check them."),
    ] = None,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Write a JSON report.")] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write a JUnit report.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with every transcript.")] = None,
) -> None:
    """Run tasks in Chromium with a scripted agent, and check answers, state and spans."""
    if find_spec("playwright") is None:
        raise CannotRun(NO_PLAYWRIGHT)
    from webmcp_sdk._toolkit.conformance.formats import as_html, as_json, as_junit
    from webmcp_sdk._toolkit.conformance.suite import Options, run_suite

    options = Options(
        sites or [], task or [], url, tasks, agent, host, seed, scale, no_webmcp, otlp_port, sign_in
    )
    outputs = [
        (path, form) for path, form in ((json_file, as_json), (junit, as_junit), (html, as_html)) if path
    ]
    taken = {path.resolve() for path in (tasks, sign_in) if path}
    for path, _ in outputs:
        if path.resolve() in taken or path.is_dir():
            raise CannotRun(f"{path} is a folder, an input or another report: choose another file.")
        taken.add(path.resolve())
        check_writable(path)
    report = run_suite(options)
    for path, form in outputs:
        write_report(path, form(report))
    raise typer.Exit(0 if report["passed"] else 1)
