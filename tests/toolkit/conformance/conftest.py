import os
import shutil

import pytest


@pytest.fixture
def lighter_chromium(monkeypatch):
    """For tests that open many contexts: the headless shell makes one with under half the CPU."""
    if "WEBMCP_CHROMIUM" not in os.environ and (shell := shutil.which("chromium-headless-shell")):
        monkeypatch.setenv("WEBMCP_CHROMIUM", shell)
