"""Reads and replaces an owner's text file, and keeps its encoding, line ends and permissions."""

import codecs
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def has_text(path: Path) -> bool:
    return path.is_file() and bool(path.read_bytes().strip())


def read_text(path: Path) -> str:
    return path.read_text(_encoding(path.read_bytes()))


def replace_text(path: Path, text: str) -> None:
    """Writes the whole text or nothing, so that a running proxy never reads half a file."""
    old = path.read_bytes() if path.is_file() else b""
    if "\r\n" in old.decode(_encoding(old)):
        text = text.replace("\n", "\r\n")
    data = text.encode(_encoding(old), "backslashreplace")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(data)
        return
    path = path.resolve()
    with temporary_beside(path, data) as temporary:
        if path.exists():
            shutil.copymode(path, temporary)
        os.replace(temporary, path)


@contextmanager
def temporary_beside(path: Path, data: bytes) -> Iterator[Path]:
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        temporary.write_bytes(data)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _encoding(data: bytes) -> str:
    return next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), "utf-8")
