"""The shipped alert rules and dashboard, on a real Prometheus that scrapes OpenTelemetry's exporter."""

import json
import re
import secrets
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from prometheus_client import start_http_server

from tests.core.observe.collector import Collector
from tests.servers import free_port, wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

pytestmark = pytest.mark.slow

SHIPPED = Path(__file__).parents[3] / "monitoring"
RULES = (SHIPPED / "prometheus-rules.yaml").read_text()
WINDOW = "6s"


def shop(meters, ledger):
    app = FastAPI()
    WebMCP(app, meter_provider=meters, store=f"sqlite:///{ledger}")
    app.post("/pay")(webmcp_tool(name="pay")(lambda: {"paid": True}))
    app.post("/note")(webmcp_tool(name="note", idempotent=True)(lambda: HTMLResponse("<p>Notes</p>")))

    app.get("/hours")(webmcp_tool(name="hours", result="opens")(lambda: {"opening": 9}))

    @app.get("/stock")
    @webmcp_tool
    def stock(item: str):
        if item != "hat":
            raise HTTPException(404)
        return 3

    return app


def start_prometheus(stack, folder, target):
    # Only the minutes are shortened.
    (folder / "rules.yaml").write_text(re.sub(r"for: \dm", "for: 1s", RULES.replace("10m", WINDOW)))
    configuration = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": [{"job_name": "shop", "static_configs": [{"targets": [target]}]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(configuration))
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    process = stack.enter_context(subprocess.Popen(["prometheus", *options, "--log.level=error"], cwd=folder))
    stack.callback(process.kill)
    api = stack.enter_context(httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False))

    def query(expression):
        with suppress(httpx.ConnectError, json.JSONDecodeError):  # it is starting
            return api.get("/query", params={"query": expression}).json()["data"]["result"]

    return query


def test_promtool_accepts_the_rules():
    subprocess.run(["promtool", "check", "rules", SHIPPED / "prometheus-rules.yaml"], check=True)


def test_every_rule_fires_and_clears_and_every_panel_has_data(tmp_path, monkeypatch):
    collector, blocked = Collector(), tmp_path / "state"
    blocked.write_text("a file where the ledger's directory should be")
    with ExitStack() as stack:
        url = stack.enter_context(collector.over_http())
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", url + "/v1/traces")
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
        meters = MeterProvider([PrometheusMetricReader()], shutdown_on_exit=False)
        stack.callback(meters.shutdown)
        exporter, _ = start_http_server(0, "127.0.0.1")
        stack.callback(exporter.server_close)
        stack.callback(exporter.shutdown)
        query = start_prometheus(stack, tmp_path, f"127.0.0.1:{exporter.server_port}")
        agent = stack.enter_context(ToolClient(shop(meters, blocked / "ledger.db")))

        def firing():
            return {alert["metric"]["alertname"] for alert in query('ALERTS{alertstate="firing"}')}

        def report(tool, outcome, **more):
            call = {"tool": tool, "call": secrets.token_hex(16), "journey": "j", "index": 1, "page": "/"}
            body = call | {"outcome": outcome, "code": "timeout", **more}
            assert agent.http.post("/_webmcp/report", json=body).status_code == 204

        def calm():
            assert agent.call("stock", item="hat") == {"result": 3}
            assert agent.call("note")["outcome"] == "unconfirmed"
            report("pay", "not_dispatched", code="duplicate")
            time.sleep(0.05)
            return True

        wait_until(lambda: calm() and query("sum(gen_ai_execute_tool_duration_seconds_count) > 150"), 40)
        assert not query("ALERTS")

        collector.refused_signals = ("traces",)
        assert agent.call("pay")["code"] == "unavailable"
        report("pay", "unknown")  # a single one must be enough
        agent.call("hours")
        fired = set()

        def all_have_fired():
            for _ in range(3):
                agent.call("stock", item="cape")
                report("stock", "failed", milliseconds=9_000)
            fired.update(firing())
            return fired == set(re.findall(r"alert: (\w+)", RULES))

        wait_until(all_have_fired, 30)
        assert len(fired) == 6
        for panel in json.loads((SHIPPED / "grafana-dashboard.json").read_text())["panels"]:
            expression = panel["targets"][0]["expr"].replace("$job", ".*").replace("$__rate_interval", "1m")
            assert [row for row in query(expression) if row["value"][1] != "NaN"], panel["title"]

        collector.refused_signals = ()
        blocked.unlink()
        wait_until(lambda: agent.call("pay") == {"paid": True})
        wait_until(lambda: calm() and not query("ALERTS"), 30)
