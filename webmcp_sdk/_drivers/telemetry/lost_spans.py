"""Counts the spans that are lost to a full queue or a failed export, which OpenTelemetry only logs."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from opentelemetry.metrics import MeterProvider
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from webmcp_sdk._core.faults import log_fault, logger
from webmcp_sdk._core.observe.signals import SCOPE_NAME
from webmcp_sdk._drivers.telemetry.environment import SPAN_QUEUE_SIZE

# Shortly before the last export is given up.
_OVERDUE_SECONDS = 1.25


class CountingProcessor(BatchSpanProcessor):
    def __init__(self, exporter: SpanExporter, meters: MeterProvider, delay_milliseconds: int | None) -> None:
        self._capacity = int(os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") or SPAN_QUEUE_SIZE)
        self._waiting = self._last_batch = self._dropped = 0
        self._tally = threading.Lock()
        self._drops = meters.get_meter(SCOPE_NAME).create_counter(
            "webmcp.spans.dropped", unit="{span}", description="Spans that did not reach the collector."
        )
        self._drops.add(0)  # so that the first loss shows as a rise
        super().__init__(
            _Reporting(exporter, self._taken, self._drop),
            max_queue_size=self._capacity,
            schedule_delay_millis=delay_milliseconds,
        )

    def on_end(self, span: ReadableSpan) -> None:
        if not span.context.trace_flags.sampled:
            return
        with self._tally:
            has_room = self._waiting < self._capacity
            self._waiting += has_room
        if has_room:
            super().on_end(span)
        else:
            self._drop(1)

    def shutdown(self) -> None:
        overdue = threading.Timer(_OVERDUE_SECONDS, self._log_unsent)
        overdue.daemon = True
        with suppress(RuntimeError):  # Python 3.12.0 to 3.12.2 start no thread during exit
            overdue.start()
        super().shutdown()  # type: ignore[no-untyped-call]
        overdue.cancel()
        if self._dropped:
            logger.warning("WebMCP dropped %d spans in all.", self._dropped)

    def _log_unsent(self) -> None:
        unsent = self._waiting + self._last_batch
        logger.warning("WebMCP is exiting with up to %d spans unsent and %d dropped.", unsent, self._dropped)

    def _taken(self, spans: int) -> None:
        with self._tally:
            self._last_batch = spans
            self._waiting -= spans

    def _drop(self, spans: int) -> None:
        with self._tally:
            self._dropped += spans
        self._drops.add(spans)
        log_fault(
            "WebMCP has dropped %d spans: the collector is slow or down.", self._dropped, traceback=False
        )


class _Reporting(SpanExporter):
    def __init__(
        self, exporter: SpanExporter, taken: Callable[[int], None], lost: Callable[[int], None]
    ) -> None:
        self._exporter, self._taken, self._lost = exporter, taken, lost

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        self._taken(len(spans))
        result = SpanExportResult.FAILURE
        try:
            result = self._exporter.export(spans)
        finally:  # older exporters raise when the collector is down
            if result is not SpanExportResult.SUCCESS:
                self._lost(len(spans))
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()
