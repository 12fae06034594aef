"""A real OTLP receiver on loopback, over HTTP or gRPC."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import grpc
from fastapi import FastAPI, Request, Response
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from tests.servers import serving

SIGNALS = {
    "traces": ("trace.v1.TraceService", trace_service_pb2.ExportTraceServiceRequest),
    "metrics": ("metrics.v1.MetricsService", metrics_service_pb2.ExportMetricsServiceRequest),
    "logs": ("logs.v1.LogsService", logs_service_pb2.ExportLogsServiceRequest),
}


def attributes(item):
    return {pair.key: _plain(pair.value) for pair in item.attributes}


def _plain(value):
    kind = value.WhichOneof("value")
    return (
        [_plain(inner) for inner in value.array_value.values]
        if kind == "array_value"
        else getattr(value, kind)
    )


class Collector:
    def __init__(self):
        self.received = {signal: [] for signal in SIGNALS}
        self.refused_signals, self.refusals = (), []
        self.refusal_status = 405

    def _take(self, signal, body):
        self.received[signal].append(SIGNALS[signal][1].FromString(body))
        return b""

    @property
    def spans(self):
        resources = [resource for request in self.received["traces"] for resource in request.resource_spans]
        return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]

    @property
    def events(self):
        resources = [resource for request in self.received["logs"] for resource in request.resource_logs]
        return [
            event for resource in resources for scope in resource.scope_logs for event in scope.log_records
        ]

    @property
    def metrics(self):
        resources = [
            resource for request in self.received["metrics"] for resource in request.resource_metrics
        ]
        return {
            item.name: item
            for resource in resources
            for scope in resource.scope_metrics
            for item in scope.metrics
        }

    @contextmanager
    def over_http(self):
        # Its own requests must not become spans when a test sets a global provider.
        app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})

        @app.post("/v1/{signal}")
        async def export(signal: str, request: Request):
            if signal in self.refused_signals:
                self.refusals.append(signal)
                return Response(status_code=self.refusal_status)
            body = await request.body()
            if request.headers.get("content-encoding") == "gzip":
                body = gzip.decompress(body)
            return Response(self._take(signal, body), media_type="application/x-protobuf")

        with serving(app) as url:
            yield url

    def _answer_grpc(self, signal, body, context):
        if signal in self.refused_signals:
            self.refusals.append(signal)
            is_down = self.refusal_status == 503
            context.abort(grpc.StatusCode.UNAVAILABLE if is_down else grpc.StatusCode.UNIMPLEMENTED, "")
        return self._take(signal, body)

    @contextmanager
    def over_grpc(self):
        server = grpc.server(ThreadPoolExecutor(2))
        for signal, (service, _) in SIGNALS.items():
            export = grpc.unary_unary_rpc_method_handler(partial(self._answer_grpc, signal))
            name = f"opentelemetry.proto.collector.{service}"
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, {"Export": export})])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.stop(None).wait(threading.TIMEOUT_MAX)
