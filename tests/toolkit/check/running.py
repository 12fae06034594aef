"""Runs `webmcp check` in this process, and gives its JSON report."""

import json
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from webmcp_sdk._toolkit.cli import main
from webmcp_sdk.fastapi import WebMCP


def status_of(*arguments):
    with (
        patch.object(sys, "argv", ["webmcp", "check", *map(str, arguments)]),
        patch.object(sys, "path", [*sys.path]),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return stopped.value.code


def check(target, *options):
    """The target is a URL or an app. The report gains `status`."""
    module = ModuleType("app_under_check")
    module.app = target
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as temporary:
        temporary.setitem(sys.modules, "app_under_check", module)
        file = Path(folder, "report.json")
        status = status_of(
            target if isinstance(target, str) else "app_under_check:app", "--json", file, *options
        )
        return {"status": status, **(json.loads(file.read_text()) if status != 2 else {})}


def rules(report, **where):
    """The rules that fired, such as for `tool="x"` or `page="/"`."""
    return {one["rule"] for one in report["findings"] if where.items() <= one.items()}


def message(report, rule):
    return " ".join(one["message"] for one in report["findings"] if one["rule"] == rule)


def page(body):
    return f"<!doctype html><html><head><title>Test</title></head><body>{body}</body></html>"


def add_page(app, path, body="", headers=None):
    app.get(path)(lambda: HTMLResponse(page(body), headers=headers))


def sdk_app(body="", headers=None, **options):
    app = FastAPI()
    add_page(app, "/", body, headers)
    return app, WebMCP(app, **options)
