"""Streaming codecs for the content codings that a host's middleware may have applied."""

import importlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Recompression is on a person's request, so it favours speed.
_ZLIB_LEVEL = 4
_BROTLI_QUALITY = 4
_SLICE_BYTES = 256  # unpacks to at most 8 MB of zstd, and far less of gzip


@dataclass(frozen=True, slots=True)
class Coding:
    decode: Callable[[bytes], bytes]
    has_ended: Callable[[], bool]  # whether what was decoded is a whole stream
    encode: Callable[[bytes, bool], bytes]  # flushes each chunk; the flag marks the last one
    bounded_decode: Callable[[bytes, int], bytes] | None = None

    def decode_up_to(self, data: bytes, limit: int) -> bytes:
        """Stops soon after `limit` bytes, however well `data` is packed. The stream cannot then go on."""
        if self.bounded_decode:
            return self.bounded_decode(data, limit)
        plain = bytearray()
        for start in range(0, len(data), _SLICE_BYTES):
            plain += self.decode(data[start : start + _SLICE_BYTES])
            if len(plain) >= limit:
                break
        return bytes(plain)


def coding_for(name: bytes) -> Coding | None:
    """None for a coding that is unknown, or whose library the host does not have."""
    try:
        match name.strip().lower():
            case b"gzip" | b"x-gzip":
                return _zlib(zlib.MAX_WBITS | 16)
            case b"deflate":
                return _zlib(zlib.MAX_WBITS)
            case b"br":
                return _brotli()
            case b"zstd":
                return _zstandard()
    except ImportError:
        pass
    return None


class _MemberReader:
    """A body may be several compressed members in a row. What does not start with `lead` is padding."""

    def __init__(self, new_reader: Callable[[], Any], lead: bytes = b"") -> None:
        self._new_reader, self._lead = new_reader, lead
        self._reader = new_reader()

    def decode(self, data: bytes) -> bytes:
        parts = []
        while data and (not self._reader.eof or data.startswith(self._lead)):
            if self._reader.eof:
                self._reader = self._new_reader()
            parts.append(self._reader.decompress(data))
            data = self._reader.unused_data if self._reader.eof else b""
        return b"".join(parts)

    def has_ended(self) -> bool:
        return bool(self._reader.eof)


def _zlib(window: int) -> Coding:
    packer = zlib.compressobj(_ZLIB_LEVEL, wbits=window)
    reader = _MemberReader(lambda: zlib.decompressobj(window), lead=b"\x1f")
    return Coding(
        reader.decode,
        reader.has_ended,
        lambda data, last: packer.compress(data) + packer.flush(zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH),
    )


def _brotli() -> Coding:
    brotli = importlib.import_module("brotli")
    packer = brotli.Compressor(quality=_BROTLI_QUALITY)
    reader = brotli.Decompressor()
    can_stop = hasattr(reader, "can_accept_more_data")  # from Brotli 1.2
    return Coding(
        reader.process,
        reader.is_finished,
        lambda data, last: packer.process(data) + (packer.finish() if last else packer.flush()),
        (lambda data, limit: reader.process(data, output_buffer_limit=limit)) if can_stop else None,
    )


def _zstandard() -> Coding:
    try:
        zstd = importlib.import_module("compression.zstd")  # Python 3.14
    except ImportError:
        zstd = importlib.import_module("zstandard")
        stream = zstd.ZstdCompressor().compressobj()
        modes = (zstd.COMPRESSOBJ_FLUSH_BLOCK, zstd.COMPRESSOBJ_FLUSH_FINISH)
        reader = _MemberReader(zstd.ZstdDecompressor().decompressobj)
        return Coding(
            reader.decode,
            reader.has_ended,
            lambda data, last: stream.compress(data) + stream.flush(modes[last]),
        )
    packer = zstd.ZstdCompressor()
    reader = _MemberReader(zstd.ZstdDecompressor)
    return Coding(
        reader.decode,
        reader.has_ended,
        lambda data, last: packer.compress(data, packer.FLUSH_FRAME if last else packer.FLUSH_BLOCK),
    )
