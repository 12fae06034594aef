"""The SDK's files can be read only by their owner."""

import os
import sqlite3
import stat
from contextlib import ExitStack, closing

import pytest
from fastapi import FastAPI

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


@pytest.fixture(autouse=True)
def generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def order(**settings):
    app = FastAPI()
    WebMCP(app, **settings)
    app.post("/order")(webmcp_tool(name="order")(lambda: {"number": 1}))
    with ToolClient(app) as client:
        assert client.call("order") == {"number": 1}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes_in(directory):
    return {file.name: mode(file) for file in directory.iterdir()}


def test_new_files_and_their_logs_are_private(state_directory):
    order(usage=True)
    with ExitStack() as readers:  # an open connection keeps the log and its index on the disk
        for name in ("usage.db", "ledger.db"):
            reader = readers.enter_context(closing(sqlite3.connect(state_directory / name)))
            reader.execute("SELECT * FROM sqlite_master").fetchall()
        found = modes_in(state_directory)
    assert found == {f"{name}.db{end}": 0o600 for name in ("ledger", "usage") for end in ("", "-wal", "-shm")}
    assert mode(state_directory) == 0o700


@pytest.mark.parametrize("usage", [True, False])
def test_files_that_exist_already_become_private(state_directory, usage):
    order(usage=True)
    with closing(sqlite3.connect(state_directory / "usage.db")) as reader:
        reader.execute("SELECT * FROM sqlite_master").fetchall()
        for file in state_directory.iterdir():
            file.chmod(0o666)
        state_directory.chmod(0o755)
        order(usage=usage)
        found = modes_in(state_directory)
    assert "usage.db-wal" in found and set(found.values()) == {0o600}
    assert mode(state_directory) == 0o700


def test_a_directory_that_holds_other_files_is_left_as_it_is(state_directory):
    state_directory.mkdir(0o755)
    (state_directory / "index.html").touch(0o644)
    order(usage=True)
    found = modes_in(state_directory)
    assert (mode(state_directory), found.pop("index.html")) == (0o755, 0o644)
    assert set(found.values()) == {0o600}


def test_files_elsewhere_are_private_unless_the_owner_shares_them_with_a_group(tmp_path):
    ledger, usage = tmp_path / "calls.sqlite", tmp_path / "shared.sqlite"
    settings = {"store": f"sqlite:///{ledger}", "usage": f"sqlite:///{usage}"}
    order(**settings)
    assert (mode(ledger), mode(usage)) == (0o600, 0o600)
    usage.chmod(0o664)
    order(**settings)
    assert mode(usage) == 0o660
