"""Starts an example with its own one command, on fresh data."""

import sys
from contextlib import contextmanager

from tests.end_to_end.programs import ROOT, run, server
from tests.servers import free_port


@contextmanager
def example(name, data, ready_path="/"):
    """Yields its URL. The example keeps its database and the SDK's stores in `data`."""
    port = free_port()
    url, variables = (
        f"http://127.0.0.1:{port}",
        {"EXAMPLE_DATA": str(data), "WEBMCP_STATE_DIR": str(data / "state")},
    )
    with server([ROOT / "examples" / name / "run", port], url + ready_path, data, variables):
        yield url


def conformance(name, url, *options, **popen):
    """Runs the example's tasks. Fails unless all pass."""
    tasks = ROOT / "examples" / name / "tasks.yaml"
    return run(
        sys.executable, "-m", "webmcp_sdk", "conformance", "--url", url, "--tasks", tasks, *options, **popen
    )
