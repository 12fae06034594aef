"""Runs `webmcp suggest` in this process, and its drafts behind the proxy."""

import json
import re
import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from tests.servers import serving
from webmcp_sdk._toolkit.cli import main
from webmcp_sdk.proxy._toolfile import load
from webmcp_sdk.proxy._webmcp import WebMCP


def status_of(*arguments):
    with (
        patch.object(sys, "argv", ["webmcp", "suggest", *map(str, arguments)]),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return stopped.value.code


class Drafted:
    def __init__(self, folder, *arguments):
        self.file = folder / "tools.yaml"
        assert status_of(*arguments, "--output", self.file) == 0
        self.text = self.file.read_text()
        loaded = load(self.file)
        assert not loaded.warnings
        self.data, self.tools = loaded.data, loaded.data["tools"] or {}
        self.routes = {tool["route"]: name for name, tool in self.tools.items()}

    def remarks(self, route):
        """The comments above the tool on that route, as one line."""
        (block,) = [each for each in self.text.split("\n\n") if f"  route: {route}\n" in each + "\n"]
        above = re.split(r"(?m)^  (?:# )?\w+:\n(?=.*route: )", block)[0]
        return " ".join(re.findall(r"(?m)^  # (.*)", above))

    def reason(self, route):
        """Why the tool on that route is commented out."""
        assert route not in self.routes
        return re.search("Left out: (.*)", self.remarks(route))[1]

    @contextmanager
    def proxy(self):
        with serving(WebMCP(self.data | {"store": f"sqlite:///{self.file.parent}/ledger.db"})) as url:
            yield url


def saved_sign_in(folder, value="wren", domain="127.0.0.1"):
    file = folder / "sign-in.json"
    file.write_text(json.dumps({"cookies": [{"name": "session", "value": value, "domain": domain}]}))
    return file


def pages_named(paths):
    return [part for path in paths for part in ("--page", path)]
