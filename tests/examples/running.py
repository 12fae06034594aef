"""Starts an example with its own one command, on fresh data."""

import fcntl
import json
import os
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.end_to_end.programs import ROOT, run, server
from tests.servers import free_port

_SHARES_WITH = dict.fromkeys(
    ("dokuwiki", "node-red", "static", "wordpress"), "gitea"
)  # the proxy's environment


@contextmanager
def example(name, data, ready_path="/", *, alone=False):
    """Yields its URL. Its database and the SDK's stores go in `data`. With `alone`, it has no proxy."""
    port = free_port()
    url, variables = (
        f"http://127.0.0.1:{port}",
        {"EXAMPLE_DATA": str(data), "WEBMCP_STATE_DIR": str(data / "state")},
    )
    if alone:
        variables["EXAMPLE_ALONE"] = "1"
    with ExitStack() as stack:
        # Tests run side by side, and the first start of an example installs into folders that others share.
        with (ROOT / "examples" / _SHARES_WITH.get(name, name) / "run").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = [ROOT / "examples" / name / "run", port]
            stack.enter_context(server(command, url + ready_path, data, variables))
        yield url


def conformance(name, url, *options, **popen):
    """Runs the example's tasks. Fails unless all pass, with no write that is unconfirmed."""
    tasks = ROOT / "examples" / name / "tasks.yaml"
    printed = run(
        sys.executable, "-m", "webmcp_sdk", "conformance", "--url", url, "--tasks", tasks, *options, **popen
    )
    assert "unconfirmed" not in printed, printed
    return printed


@dataclass
class Seeded:
    """A running example that keeps its data with examples/database.py."""

    name: str
    url: str
    data: Path

    def reset(self):
        self._database("reset")
        return self

    def rows(self, table):
        return json.loads(self._database("state"))[table]

    def pass_tasks(self, *options):
        conformance(self.name, self.url, *options, env=self._variables())

    def _database(self, command):
        folder = ROOT / "examples" / self.name
        return run(sys.executable, "../database.py", command, cwd=folder, env=self._variables())

    def _variables(self):
        return os.environ | {"EXAMPLE_DATA": str(self.data)}


def seeded(name, tmp_path_factory, ready_path="/"):
    data = tmp_path_factory.mktemp(name)
    with example(name, data, ready_path) as url:
        yield Seeded(name, url, data)
