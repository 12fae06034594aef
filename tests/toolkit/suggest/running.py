"""Runs `webmcp suggest` in this process, and its drafts behind the proxy."""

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

    def reason(self, route):
        """Why the tool on that route is commented out."""
        assert route not in self.routes
        (block,) = [each for each in self.text.split("\n\n") if f"#   route: {route}\n" in each + "\n"]
        return re.search("Left out: (.*)", block)[1]

    @contextmanager
    def proxy(self):
        with serving(WebMCP(self.data | {"store": f"sqlite:///{self.file.parent}/ledger.db"})) as url:
            yield url
