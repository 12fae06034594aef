import itertools
import json
import sys
import time
from collections import defaultdict

import pytest

from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.usage.recorder import UsageRecorder
from webmcp_sdk._toolkit.cli import main


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMCP_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state" / "usage.db"


@pytest.fixture
def recorder(store):
    return UsageRecorder(store, "shop")


@pytest.fixture
def call():
    """Makes records of what a test cannot cause on demand, such as a call from last week."""
    indexes = defaultdict(itertools.count)

    def make(tool="search", journey="j", *, age=0, ms=5, code=None, **fields):
        usual = {"index": next(indexes[journey]), "outcome": "failed" if code else "ok", "page": "/"}
        started = time.time_ns() - int(age * 1e9)
        return CallRecord(
            tool,
            "r",
            True,
            journey=journey,
            started_ns=started,
            duration_ns=int(ms * 1e6),
            code=code,
            **usual | fields,
        )

    return make


@pytest.fixture
def write(recorder):
    def write(*calls, to=recorder):
        for each in calls:
            to.record(each)
        to.flush(30)

    return write


@pytest.fixture
def webmcp(store, monkeypatch, capsys):
    """Runs the command line, and gives its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["webmcp", *map(str, arguments)])
        monkeypatch.setenv("COLUMNS", "200")
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return stopped.value.code, printed.out + printed.err

    return run


@pytest.fixture
def usage(webmcp):
    def read(*options):
        status, printed = webmcp("usage", "--json", *options)
        assert status == 0, printed
        return json.loads(printed)

    return read
