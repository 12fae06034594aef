"""Encodes fields as a browser's form does. The script's counterpart is form-encoding.js."""

import codecs
import mimetypes
import re
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote_plus, unquote_to_bytes

import webencodings
from selectolax.lexbor import LexborHTMLParser

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

# Where a browser's charset is wider than Python's of the same name.
_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


NO_FILE = File("", b"")  # the value of a file input in which nothing is chosen
Pair = tuple[str, str | File]


class QueryPart(NamedTuple):
    written: str
    name: str
    value: str


def charset_named(label: str) -> str | None:
    """Returns the charset in which a form is sent, given a label for it."""
    encoding = webencodings.lookup(label)
    if encoding is None:
        return None
    return "utf-8" if encoding.name.startswith("utf-16") else str(encoding.name)


def official_name(charset: str) -> str:
    """Returns a charset's name as a browser writes it in the field `_charset_`."""
    is_upper = charset.startswith(("utf", "iso", "euc", "koi8", "ibm", "gbk"))
    return {"shift_jis": "Shift_JIS", "big5": "Big5"}.get(charset, charset.upper() if is_upper else charset)


def declared_charset(response: Any) -> str | None:
    """Returns the charset that a page names: in a byte order mark, its header, or a meta element."""
    labels = [name for mark, name in _BYTE_ORDER_MARKS.items() if response.content.startswith(mark)]
    labels += _CHARSET.findall(response.headers.get("Content-Type", ""))
    if not labels:
        for meta in LexborHTMLParser(response.content.decode("latin-1")).css("meta"):
            attributes = meta.attributes
            if (attributes.get("http-equiv") or "").lower() == "content-type":
                labels += _CHARSET.findall(attributes.get("content") or "")
            labels.append(attributes.get("charset") or "")
    return next((str(found.name) for found in map(webencodings.lookup, labels) if found), None)


def _codec(charset: str) -> codecs.CodecInfo:
    return codecs.lookup(_CODECS[charset]) if charset in _CODECS else webencodings.lookup(charset).codec_info


def decode(data: bytes, charset: str) -> str:
    return _codec(charset).decode(data, "replace")[0].removeprefix("\ufeff")


def encode(text: str, charset: str) -> bytes:
    """Encodes text in a charset.

    A character that the charset lacks becomes a numeric reference, as in a browser.
    """
    if charset == "gbk" and "€" in text:  # which Python's codec lacks
        return b"\x80".join(encode(part, charset) for part in text.split("€"))
    return _codec(charset).encode(re.sub("[\ud800-\udfff]", "\ufffd", text), "xmlcharrefreplace")[0]


def percent_encode(text: str, charset: str) -> str:
    """Percent-encodes one name or value of a query or of a form's body."""
    return quote_plus(encode(text, charset), safe="*").replace("~", "%7E")


def parse_query(query: str, charset: str) -> list[QueryPart]:
    def decoded(text: str) -> str:
        return decode(unquote_to_bytes(text.replace("+", " ")), charset)

    parts = [(written, *written.partition("=")[::2]) for written in query.split("&") if written]
    return [QueryPart(written, decoded(name), decoded(value)) for written, name, value in parts]


def with_crlf(text: str) -> str:
    return re.sub(r"\r\n?|\n", "\r\n", text)


def _text_of(value: str | File) -> str:
    return value if isinstance(value, str) else value.name


def url_encode(pairs: list[Pair], charset: str) -> str:
    return "&".join(
        f"{percent_encode(name, charset)}={percent_encode(_text_of(value), charset)}" for name, value in pairs
    )


def form_body(pairs: list[Pair], enctype: str, charset: str) -> tuple[bytes, str]:
    """Returns a form's body and its Content-Type."""
    if enctype == "text/plain":
        return encode("".join(f"{name}={_text_of(value)}\r\n" for name, value in pairs), charset), enctype
    if enctype == MULTIPART:
        boundary = secrets.token_hex(16)
        return _multipart(pairs, boundary, charset), f"{MULTIPART}; boundary={boundary}"
    return url_encode(pairs, charset).encode(), URLENCODED


def _multipart(pairs: list[Pair], boundary: str, charset: str) -> bytes:
    """Writes a multipart body.

    That of httpx cannot have a file with an empty name, which sites take for "keep the old one".
    """
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    body = []
    for name, value in pairs:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"'
        if isinstance(value, File):
            media_type = mimetypes.guess_type(value.name)[0] or "application/octet-stream"
            head += f'; filename="{value.name.translate(escapes)}"\r\nContent-Type: {media_type}'
        content = value.content if isinstance(value, File) else encode(value, charset)
        body += [encode(head, charset), b"\r\n\r\n", content, b"\r\n"]
    return b"".join(body) + f"--{boundary}--\r\n".encode()
