import json
import os
import sys
from dataclasses import dataclass

import pytest

from tests.servers import serving
from tests.toolkit.agents.cafe import TASKS, Cafe
from tests.toolkit.agents.provider import Provider
from webmcp_sdk._toolkit.cli import main

KEY = "sk-test-0123456789"
PASSWORD = "correct-horse"
MODELS = {
    "openai-chat": "openai-chat:local",
    "openai": "openai:gpt-5.5",
    "anthropic": "anthropic:claude-sonnet-4-6",
    "google": "google:gemini-3.6-flash",
}


@dataclass
class Result:
    status: int
    printed: str
    written: str

    @property
    def setup(self):
        return json.loads(self.written.splitlines()[0])

    @property
    def attempts(self):
        return [json.loads(line) for line in self.written.splitlines()[1:]]

    @property
    def verdicts(self):
        return [attempt["verdict"] for attempt in self.attempts]

    @property
    def errors(self):
        """The code, or None, for each call of the last attempt."""
        return [call["error"] for turn in self.attempts[-1]["transcript"] for call in turn["calls"]]


@pytest.fixture(scope="package")
def model_server():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
def provider(model_server, monkeypatch):
    """No key or address of the developer's own is left for a client to find."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    model_server.reset()
    return model_server


@pytest.fixture
def cafe(tmp_path, monkeypatch):
    monkeypatch.setenv("CAFE_PASSWORD", PASSWORD)
    (tmp_path / "tasks.yaml").write_text(TASKS)
    site = Cafe()
    with serving(site.app) as site.url:
        yield site


@pytest.fixture
def arguments(provider, cafe, tmp_path):
    """The command's words: one attempt at the cafe's task, always against the loopback provider."""

    def words(*more, via="openai-chat", golden=None):
        return [
            *("run", "--model", MODELS[via], "--attempts", "1", "--out", str(tmp_path / "run.jsonl")),
            *("--base-url", provider.url + "/v1" * via.startswith("openai")),
            *([golden] if golden else ["--url", cafe.url, "--tasks", str(tmp_path / "tasks.yaml")]),
            *map(str, more),
        ]

    return words


@pytest.fixture
def webmcp_run(arguments, tmp_path, monkeypatch, capsys):
    """In this process, since importing the providers' libraries takes seconds."""

    def run(*more, **where):
        monkeypatch.setattr(sys, "argv", ["webmcp", *arguments(*more, **where)])
        with pytest.raises(SystemExit) as end:
            main()
        path = tmp_path / "run.jsonl"
        result = Result(
            end.value.code, "".join(capsys.readouterr()), path.read_text() if path.exists() else ""
        )
        assert KEY not in result.printed + result.written
        assert PASSWORD not in result.printed + result.written
        return result

    return run
