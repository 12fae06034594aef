"""Reads a HAR file of Chrome, Firefox, Safari or Playwright, one entry at a time."""

import base64
import codecs
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote_plus

import httpx
import ijson

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.recording.assembly import assemble
from webmcp_sdk._toolkit.recording.bodies import FORM, MOST_BODY_BYTES, MULTIPART, parse_body, response_text
from webmcp_sdk._toolkit.recording.exchanges import exchange_of, has_useful_body
from webmcp_sdk._toolkit.recording.hidden_redirects import restore_redirects
from webmcp_sdk._toolkit.recording.model import Body, Exchange, Recording, Upload

Json = dict[str, Any]
# Returns a body that Playwright saved in a file of its own, or None if that is missing or too long.
Attached = Callable[[str], bytes | None]

MOST_HAR_BYTES = 500_000_000

_TOO_LARGE = (
    f"is larger than {MOST_HAR_BYTES // 1_000_000} MB. Record fewer jobs at a time, and add each part."
)
_HOW_TO_SAVE = (
    'In the Network panel, switch on "Preserve log" (Firefox: "Persist Logs"), do the jobs, and export the '
    'HAR file with its content. In Playwright, set record_har_content="embed".'
)


def is_har(path: Path) -> bool:
    """Goes by the file's name, or else by how it starts."""
    if path.suffix.lower() in (".har", ".zip"):
        return True
    with suppress(OSError), path.open("rb") as file:
        start = file.read(400).translate(None, b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
        return start.startswith(b'{"log":')
    return False


def read_har(path: Path, origin: str | None = None) -> Recording:
    """Errors never quote the file, since it holds passwords and cookies."""
    try:
        with ExitStack() as stack:
            file, attached = _open(path, stack)
            exchanges = list(_exchanges(file, attached))
    except _TooLarge:
        raise CannotRun(f"{path} {_TOO_LARGE}") from None
    except (ijson.JSONError, UnicodeError):
        raise CannotRun(f"{path} is not JSON in UTF-8, or is cut off: export the HAR file again.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise CannotRun(f"{path} is a ZIP file that is damaged or has a password: save it again.") from None
    except (KeyError, TypeError, AttributeError, ValueError):
        raise CannotRun(f"{path} has an entry that is not as the HAR format says: export it again.") from None
    if not exchanges:
        raise CannotRun(f"{path} has no requests, or is no HAR file. {_HOW_TO_SAVE}")
    exchanges, problems = restore_redirects(exchanges)
    recording = assemble(exchanges, origin)
    recording.problems += problems
    _check_bodies(recording, path)
    names = {name for each in recording.exchanges for name in (*each.request_headers, *each.response_headers)}
    recording.is_sanitized = names.isdisjoint(("cookie", "set-cookie", "authorization"))
    return recording


class _TooLarge(Exception):
    pass


def _open(path: Path, stack: ExitStack) -> tuple[IO[bytes], Attached]:
    if path.stat().st_size > MOST_HAR_BYTES:
        raise _TooLarge
    file = stack.enter_context(path.open("rb"))
    if not file.peek(2).startswith(b"PK"):
        return _past_byte_order_mark(file), lambda name: _read_beside(path, name)
    archive = stack.enter_context(zipfile.ZipFile(file))
    sizes = {each.filename: each.file_size for each in archive.infolist()}
    if sum(sizes.values()) > MOST_HAR_BYTES:
        raise _TooLarge
    hars = [name for name in sizes if name.lower().endswith(".har") and not name.startswith("__MACOSX")]
    if len(hars) != 1:
        raise CannotRun(f"{path} holds {len(hars)} HAR files, and should hold one.")

    def attached(name: str) -> bytes | None:
        name = hars[0][: hars[0].rfind("/") + 1] + name
        return archive.read(name) if name in sizes and sizes[name] <= MOST_BODY_BYTES else None

    member: Any = stack.enter_context(archive.open(hars[0]))
    return _past_byte_order_mark(io.BufferedReader(member)), attached


def _past_byte_order_mark(file: "io.BufferedReader[Any]") -> IO[bytes]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    return file


def _read_beside(har: Path, name: str) -> bytes | None:
    folder = har.resolve().parent
    path = (folder / name).resolve()
    is_usable = path.is_relative_to(folder) and path.is_file() and path.stat().st_size <= MOST_BODY_BYTES
    return path.read_bytes() if is_usable else None


def _exchanges(file: IO[bytes], attached: Attached) -> Iterator[Exchange]:
    started = 0.0
    texts: dict[str, str] = {}  # a page that was loaded many times is kept once
    for entry in ijson.items(file, "log.entries.item", buf_size=1 << 20):
        if not entry or not entry["request"]["url"].lower().startswith(("http://", "https://")):
            continue
        if entry.get("startedDateTime"):  # Safari gives none for what it had in memory
            started = datetime.fromisoformat(entry["startedDateTime"]).timestamp()
        with suppress(httpx.InvalidURL):  # such as a tracker's address of 100 kB
            exchange = _exchange(entry, started, attached)
            exchange.text = exchange.text and texts.setdefault(exchange.text, exchange.text)
            yield exchange


def _exchange(entry: Json, started: float, attached: Attached) -> Exchange:
    request, response = entry["request"], entry.get("response") or {}
    content, posted = response.get("content") or {}, request.get("postData") or {}
    received = _headers(
        response,
        {
            "content-type": (content.get("mimeType") or "").removeprefix("x-unknown"),
            "location": response.get("redirectURL") or "",
            "set-cookie": "\n".join(_cookies(response)),
        },
    )
    exchange = exchange_of(
        request["method"],
        httpx.URL(request["url"]),
        _headers(request, {"cookie": "; ".join(_cookies(request))}),
        max(int(response.get("status") or 0), 0),
        received,
        entry.get("_resourceType") or "",
        started,
    )
    # Firefox adds the headers of a multipart body's first part to the request's own.
    content_type = next(iter(exchange.request_headers.get_list("content-type")), posted.get("mimeType") or "")
    exchange.body = _body(posted, content_type, attached)
    if has_useful_body(exchange):
        data = _data(content, attached)
        if data or (data is not None and content.get("size", 0) <= 0):
            exchange.text = response_text(data, exchange.response_headers)
        elif exchange.status == 204 or exchange.response_headers.get("content-length") == "0":
            exchange.text = ""
    return exchange


def _headers(message: Json, otherwise: dict[str, str]) -> list[tuple[str, str]]:
    """Returns a message's headers. An entry from a cache may have some facts only in other fields."""
    pairs = [(each["name"], str(each.get("value") or "")) for each in message.get("headers") or ()]
    names = {name.lower() for name, _ in pairs}
    return pairs + [(name, value) for name, value in otherwise.items() if value and name not in names]


def _cookies(message: Json) -> list[str]:
    return [f"{each['name']}={each.get('value', '')}" for each in message.get("cookies") or ()]


def _data(content: Json, attached: Attached) -> bytes | str | None:
    if content.get("_file"):
        return attached(content["_file"])
    text: str | None = content.get("text")
    if text and content.get("encoding") == "base64":
        with suppress(ValueError):  # Firefox cuts a long body, and has marked plain text in this way
            return base64.b64decode("".join(text.split()), validate=True)
    return text


def _body(posted: Json, content_type: str, attached: Attached) -> Body:
    if data := _data(posted, attached):
        return parse_body(content_type, data if isinstance(data, bytes) else data.encode(errors="replace"))
    params = posted.get("params") or ()
    if not params:
        return Body()
    pairs = [(each["name"], each.get("value") or "") for each in params if "fileName" not in each]
    if content_type.lower().startswith(MULTIPART):
        files = [each for each in params if "fileName" in each]
        uploads = (Upload(each["name"], each["fileName"], each.get("contentType", "")) for each in files)
        return Body("multipart", tuple(pairs), tuple(uploads))
    # Chrome leaves them as they were sent, and the others decode them.
    joined = "".join(name + value for name, value in pairs)
    if content_type.startswith(FORM) and joined.isascii() and set(joined).isdisjoint(" &=@[/:\n"):
        pairs = [(unquote_plus(name), unquote_plus(value)) for name, value in pairs]
    return Body("form", tuple(pairs))


def _check_bodies(recording: Recording, path: Path) -> None:
    answered = [each for each in recording.exchanges if has_useful_body(each) and each.status]
    if not any(each.text for each in answered):
        raise CannotRun(f"{path} has no response bodies from {recording.origin}. {_HOW_TO_SAVE}")
    sending = [each for each in recording.exchanges if "content-type" in each.request_headers]
    sending = [each for each in sending if each.request_headers.get("content-length", "0") != "0"]
    if unknown := [each for each in sending if each.kind != "other" and each.body.encoding == "none"]:
        # A tool without its fields would send a wrong request.
        recording.exchanges = [each for each in recording.exchanges if each not in unknown]
        recording.problems.append(
            f"The HAR file lacks what {len(unknown)} of its requests sent, so they have no tools. Browsers "
            "leave out a form that has a file. `webmcp record` keeps it."
        )
    if missing := sum(each.text is None and each.status != 304 for each in answered):
        recording.problems.append(
            f"{missing} of {len(answered)} responses have no body in the HAR file, so tools may be missing "
            "or lack parts. A browser drops bodies when a page is left. `webmcp record` keeps them."
        )
