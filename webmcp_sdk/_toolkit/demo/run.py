"""Builds the sites and the hub, and serves them."""

import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from webmcp_sdk._toolkit.demo.bench import WithBench
from webmcp_sdk._toolkit.demo.hub import create_hub
from webmcp_sdk._toolkit.demo.servers import listening, serve
from webmcp_sdk._toolkit.demo.sites import ServedSite, build_site, site_ports
from webmcp_sdk._toolkit.loopback import HOST


def run(names: Sequence[str], *, port: int, seed: int, scale: int, tools: bool) -> None:
    ports = site_ports(names, port)
    # Until the servers run, SIGTERM acts as Ctrl-C does, so that the directory is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        listening([port, *ports.values()]) as listeners,
        tempfile.TemporaryDirectory(prefix="webmcp-demo-", ignore_cleanup_errors=True) as directory,
    ):
        sites = [
            build_site(name, its_port, Path(directory), seed=seed, scale=scale, tools=tools)
            for name, its_port in ports.items()
        ]
        apps = {listeners[demo.port]: WithBench(demo, port) if tools else demo.site.app for demo in sites}
        serve({listeners[port]: create_hub(sites, tools=tools), **apps}, lambda: _announce(port, sites))


def _announce(port: int, sites: list[ServedSite]) -> None:
    print(f"The demo is ready. Open http://{HOST}:{port}/\n")
    for demo in sites:
        print(f"  {demo.name:<13} {demo.origin()}{demo.site.start_path}")
    print("\nCtrl-C stops it.", flush=True)
