"""A Next.js shop behind the proxy, whose cart is changed by a server action."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.core.sdk.apps import failed
from tests.end_to_end.programs import ROOT, run, server
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SHOP, BUILT = Path(__file__).with_name("nextjs"), ROOT / ".venv-nextjs"
NEXT = BUILT / "node_modules/.bin/next"
OFFLINE = {"NEXT_TELEMETRY_DISABLED": "1"}


def build():
    """Installs and builds in a folder that is kept, and again only if the shop has changed."""
    files = sorted(file for file in SHOP.rglob("*.*") if file.stem != "tools")
    sources, stamp = "".join(file.read_text() for file in files), BUILT / ".built"
    if not (stamp.exists() and stamp.read_text() == sources):
        shutil.copytree(SHOP, BUILT, dirs_exist_ok=True)
        run("npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", cwd=BUILT)
        run(NEXT, "build", cwd=BUILT, env=os.environ | OFFLINE)
        stamp.write_text(sources)


@pytest.fixture
def shop(tmp_path):
    """The proxy's URL. Its tool file and script are copies in `tmp_path`."""
    build()
    for name in ("tools.yaml", "tools.js"):
        shutil.copy(SHOP / name, tmp_path)
    (tmp_path / "next").mkdir()
    upstream, url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    site = [NEXT, "start", BUILT, "--hostname", "127.0.0.1", "--port", upstream.rpartition(":")[2]]
    proxy = [sys.executable, "-m", "webmcp_sdk", "proxy", "tools.yaml", "--upstream", upstream]
    with (
        server(site, upstream, tmp_path / "next", OFFLINE | {"EXAMPLE_DATA": str(tmp_path)}),
        server([*proxy, "--port", url.rpartition(":")[2]], url, tmp_path),
    ):
        yield url


def test_a_client_tool_adds_to_the_cart_by_a_server_action(shop, open_tab, tmp_path):
    tab, actions = open_tab(shop), []
    tab.page.on("request", lambda request: "next-action" in request.headers and actions.append(request.url))
    assert tab.call("add_to_cart", product="bell", quantity=2) == {"message": "Added 2 of bell."}
    assert tab.call("add_to_cart", product="bell", quantity=2)["code"] == "duplicate"
    refused = tab.call("add_to_cart", product="pump", quantity=3)
    assert (failed(refused), refused["error"]) == (
        ("rejected", "failed"),
        "There are not that many in stock.",
    )
    assert tab.call("add_to_cart", product="pump") == {"message": "Added 1 of pump."}
    stored = [json.loads(line) for line in (tmp_path / "cart.jsonl").read_text().splitlines()]
    assert stored == [{"product": "bell", "quantity": 2}, {"product": "pump", "quantity": 1}]
    assert (len(actions), tab.errors) == (3, [])

    with (tmp_path / "tools.js").open("a") as script:
        script.write("window.isReloaded = true;")
    wait_until(
        lambda: tab.goto("/").js("new Promise((end) => setTimeout(() => end(window.isReloaded), 500))")
    )
