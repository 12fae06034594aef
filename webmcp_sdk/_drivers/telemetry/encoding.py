"""Encodes the private providers' batches for OTLP, to the same message as OpenTelemetry's encoder gives.

That encoder builds every attribute of every record anew, though calls repeat nearly all of theirs. This one
encodes each different attribute once in a batch. It handles only the usual record, and leaves the rest to
OpenTelemetry, whose exporters also do the sending.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import starmap
from typing import Any, ClassVar

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags
from opentelemetry.trace import SpanKind

_VALUE_FIELDS = {str: "string_value", bool: "bool_value", int: "int_value", float: "double_value"}
_INTERNAL = Span.SPAN_KIND_INTERNAL
_NO_REMOTE_PARENT = SpanFlags.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
_REMOTE_PARENT = _NO_REMOTE_PARENT | SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK


class _OwnBatch(list[Any]):
    """Marks a batch as a private provider's. The host's own exporters never get one."""


def encode_quickly(exporter: Any, signal: str) -> None:
    """Makes one OTLP exporter of spans or of logs use this encoder.

    An exporter takes no encoder as an argument, so the function that its module calls is wrapped. If a
    release of OpenTelemetry has no such function, the exporter works as it is.
    """
    encoder = _SpanEncoder if signal == "TRACES" else _LogEncoder
    module, export = sys.modules[type(exporter).__module__], exporter.export
    standard = getattr(module, encoder.replaces, None)
    if standard and not isinstance(standard, _Encoder):
        setattr(module, encoder.replaces, encoder(standard))
    exporter.export = lambda batch, **options: export(_OwnBatch(batch), **options)


class _Encoder(ABC):
    replaces: ClassVar[str]  # the name of OpenTelemetry's function
    message_type: ClassVar[type[Span | LogRecord]]

    def __init__(self, standard: Callable[[Sequence[Any]], Any]) -> None:
        self._standard = standard

    def __call__(self, batch: Sequence[Any]) -> Any:
        if isinstance(batch, _OwnBatch) and len(batch) > 1:
            with suppress(Exception):  # OpenTelemetry's encoder then deals with whatever caused it
                if (request := self._request(batch)) is not None:
                    return request
        return self._standard(batch)

    def _request(self, batch: Sequence[Any]) -> Any:
        """Returns the export request, or None if OpenTelemetry must encode the whole batch."""
        resource, scope = batch[0].resource, batch[0].instrumentation_scope
        if any(item.resource is not resource or item.instrumentation_scope is not scope for item in batch):
            return None
        attributes = [self._attributes_if_usual(item) for item in batch]
        sample = next((index for index, usual in enumerate(attributes) if usual), None)
        if sample is None:
            return None
        unusual = [item for item, usual in zip(batch, attributes, strict=True) if not usual]
        request = self._standard([batch[sample], *unusual])
        messages = self._messages_in(request)
        expected, *others = messages
        del messages[:]

        encode_attribute = lru_cache(maxsize=None, typed=True)(
            partial(_encode_attribute, self.message_type())
        )
        for item, usual in zip(batch, attributes, strict=True):
            if usual:
                self._add(messages, item).MergeFromString(b"".join(starmap(encode_attribute, usual.items())))
            else:
                messages.append(others.pop(0))
        # One record was encoded both ways, so that a field which a later release adds is never lost.
        return request if messages[sample] == expected else None

    @abstractmethod
    def _attributes_if_usual(self, item: Any) -> dict[str, Any] | None:
        """Returns a record's attributes, or None if it has anything that this encoder does not write."""

    @abstractmethod
    def _add(self, messages: Any, item: Any) -> Any:
        """Adds a usual record's message, without its attributes, and returns it."""

    @abstractmethod
    def _messages_in(self, request: Any) -> Any:
        """Returns the list of records in a request that has one resource and one scope."""


class _SpanEncoder(_Encoder):
    replaces, message_type = "encode_spans", Span

    def _attributes_if_usual(self, item: Any) -> dict[str, Any] | None:
        if item.events or item.links or item.context.trace_state or item.kind is not SpanKind.INTERNAL:
            return None
        if item.dropped_attributes or item.dropped_events or item.dropped_links:
            return None
        return _if_plain(item.attributes)

    def _add(self, messages: Any, item: Any) -> Any:
        context, parent, status = item.context, item.parent, item.status
        span = messages.add(
            trace_id=context.trace_id.to_bytes(16),
            span_id=context.span_id.to_bytes(8),
            name=item.name,
            kind=_INTERNAL,
            start_time_unix_nano=item.start_time,
            end_time_unix_nano=item.end_time,
            status={"code": status.status_code.value, "message": status.description},
            flags=_REMOTE_PARENT if parent and parent.is_remote else _NO_REMOTE_PARENT,
        )
        if parent:
            span.parent_span_id = parent.span_id.to_bytes(8)
        return span

    def _messages_in(self, request: Any) -> Any:
        return request.resource_spans[0].scope_spans[0].spans


class _LogEncoder(_Encoder):
    replaces, message_type = "encode_logs", LogRecord

    def _attributes_if_usual(self, item: Any) -> dict[str, Any] | None:
        if item.dropped_attributes or not isinstance(item.log_record.body, str):
            return None
        return _if_plain(item.log_record.attributes)

    def _add(self, messages: Any, item: Any) -> Any:
        record = item.log_record
        return messages.add(
            time_unix_nano=record.timestamp,
            observed_time_unix_nano=record.observed_timestamp,
            trace_id=record.trace_id.to_bytes(16) if record.trace_id else b"",
            span_id=record.span_id.to_bytes(8) if record.span_id else b"",
            flags=record.trace_flags,
            severity_number=record.severity_number.value,
            severity_text=record.severity_text,
            event_name=record.event_name,
            body={"string_value": record.body},
        )

    def _messages_in(self, request: Any) -> Any:
        return request.resource_logs[0].scope_logs[0].log_records


def _if_plain(attributes: Any) -> dict[str, Any] | None:
    """Returns the attributes as a dict, which is much quicker to read, if none is a list or an object."""
    copied: dict[str, Any] = attributes.copy()
    return copied if _VALUE_FIELDS.keys() >= set(map(type, copied.values())) else None


def _encode_attribute(message: Span | LogRecord, key: str, value: Any) -> bytes:
    """Encodes a message that has only this attribute. Protobuf reads several in a row as one message."""
    message.Clear()
    setattr(message.attributes.add(key=key).value, _VALUE_FIELDS[type(value)], value)
    return bytes(message.SerializeToString())
