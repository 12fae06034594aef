import signal
import socket
import threading
from contextlib import suppress

import httpx
import pytest
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.servers import serving
from tests.toolkit.demo.running import finish, free_ports, running, start
from webmcp_sdk.testing import ToolClient


def test_an_unknown_site_lists_the_real_ones(tmp_path):
    status, printed = finish(start(tmp_path, "demo", "shop"))
    assert status == 2
    assert printed.startswith("webmcp: There is no site 'shop'. Choose from: store, events,")


def test_a_taken_port_names_the_fix(tmp_path):
    port = free_ports()
    with socket.create_server(("127.0.0.1", port + 1)):
        status, printed = finish(start(tmp_path, "demo", "store", "--port", port))
    assert (status, printed) == (
        2,
        f"webmcp: Port {port + 1} is taken. Free it, or move the demo with --port.\n",
    )


@pytest.mark.slow
def test_without_webmcp_a_site_keeps_its_port_and_has_no_tools(tmp_path):
    with running(tmp_path, "blog", "--no-webmcp") as demo:
        page = httpx.get(demo.url("blog"))
        assert page.status_code == 200 and "_webmcp" not in page.text
        assert httpx.get(f"{demo.url('blog')}/_webmcp/tools.js").status_code == 404
        with pytest.raises(httpx.ConnectError):
            httpx.get(demo.url("store"))
        assert "Send sample traffic" not in httpx.get(demo.url()).text
        assert httpx.post(f"{demo.url()}/sample-traffic").status_code == 409
        demo.process.send_signal(signal.SIGINT)
        assert finish(demo.process) == (0, "")


@pytest.mark.slow
def test_sigterm_flushes_the_spans_of_all_sites_at_once(tmp_path):
    collector = FastAPI()
    services = []
    both_sites = threading.Barrier(2)

    @collector.post("/v1/traces")
    async def receive(request: Request):
        (spans,) = ExportTraceServiceRequest.FromString(await request.body()).resource_spans
        # Sites that flushed one after the other would never meet here.
        with suppress(threading.BrokenBarrierError):
            await run_in_threadpool(both_sites.wait, 1.5)
            services.extend(
                a.value.string_value for a in spans.resource.attributes if a.key == "service.name"
            )

    with serving(collector) as url:
        settings = {
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{url}/v1/traces",
            "OTEL_BSP_SCHEDULE_DELAY": "600000",
        }
        with running(tmp_path, "store", "blog", **settings) as demo:
            for site in ("store", "blog"):
                with ToolClient(demo.url(site)) as agent:
                    agent.call("report_missing_capability", need="A last word")
            assert services == []
            demo.process.send_signal(signal.SIGTERM)
            assert finish(demo.process) == (0, "")
    assert sorted(services) == ["blog", "store"]
    assert demo.usage()["totals"]["calls"] == 2
