"""`webmcp check`."""

import json
import re
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.launch import NO_PLAYWRIGHT
from webmcp_sdk._toolkit.cli.reports import check_writable, write_report

_APP = re.compile(r"\w[\w.-]*:(?!\d)[\w.]+")


def _list_rules(asked: bool) -> None:
    if asked:
        from webmcp_sdk._toolkit.check.report import print_rules

        print_rules()
        raise typer.Exit


def command(
    target: Annotated[
        str, Argument(metavar="URL|MODULE:APP", help="A running site, or an app as uvicorn names it.")
    ],
    page: Annotated[list[str] | None, Option(metavar="PATH", help="Check this page. Repeatable.")] = None,
    call: Annotated[
        bool, Option("--call", help="Call read-only tools with valid and invalid arguments.")
    ] = False,
    sign_in: Annotated[
        Path | None, Option(metavar="FILE", help="A saved sign-in: Playwright's storage state.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="RULE[:TOOL]", help="Leave out these findings. Repeatable.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings as well as errors.")] = False,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Write a JSON report.")] = None,
    rules: Annotated[
        bool, Option("--rules", callback=_list_rules, is_eager=True, help="List the rules, and exit.")
    ] = False,
) -> None:
    """Audit a site's tools: any site by its URL, or an app with no browser. It never calls a write."""
    from webmcp_sdk._toolkit.browser.sign_in import load_sign_in
    from webmcp_sdk._toolkit.check.report import build_report, print_report
    from webmcp_sdk._toolkit.check.visits import shown

    paths, ignored = page or [], ignore or []
    is_url = _is_url(target)
    _check_options(paths, ignored)
    state = load_sign_in(sign_in) if sign_in else None
    if json_file:
        json_file = json_file.resolve()  # the app may change directory
        if json_file.is_dir() or (sign_in and json_file == sign_in.resolve()):
            raise CannotRun(f"{json_file} is a folder or the saved sign-in: choose another file.")
        check_writable(json_file)
    if is_url:
        if find_spec("playwright") is None:
            raise CannotRun(f"{NO_PLAYWRIGHT} Checking module:app needs no browser.")
        import asyncio

        from webmcp_sdk._toolkit.check.from_url import inspect_url

        site = asyncio.run(inspect_url(target, paths, state, call))
    else:
        from webmcp_sdk._toolkit.check.from_app import inspect_app

        site = inspect_app(target, paths, state, call)
    report = build_report(shown(target), site, ignored, strict, state)
    print_report(report)
    if json_file:
        write_report(json_file, json.dumps(report, indent=2) + "\n")
    raise typer.Exit(0 if report["passed"] else 1)


def _is_url(target: str) -> bool:
    if _APP.fullmatch(target):
        return False
    try:
        parts = urlsplit(target)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return True
    except ValueError:
        pass
    raise CannotRun("name a site such as http://localhost:8000, or an app such as main:app.")


def _check_options(paths: list[str], ignored: list[str]) -> None:
    from webmcp_sdk._toolkit.check.rules import RULES

    for path in paths:
        if not re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", path):
            raise CannotRun(f"--page {path!r} is not a path on the site: write it like /cart.")
    for name in (entry.partition(":")[0] for entry in ignored):
        if name not in RULES:
            raise CannotRun(f"there is no rule {name!r}: try {get_close_matches(name, RULES, 1, 0)[0]}.")
