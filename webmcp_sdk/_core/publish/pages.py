"""Adds the script's tag to an HTML response as it streams past."""

import re

from webmcp_sdk._asgi import Headers, Message, Scope, Send, header, lower_cased
from webmcp_sdk._core.codings import Coding, coding_for
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.publish import csp
from webmcp_sdk._core.publish.head import insert_tag, is_navigation
from webmcp_sdk._core.publish.script import script_tag

_NO_WHOLE_PAGE = frozenset({204, 205, 206, 304})
_STALE_AFTER_TAGGING = frozenset(
    {b"content-length", b"etag", b"accept-ranges", b"content-md5", b"content-digest", b"repr-digest"}
)
_PAGE_PATH = re.compile(r"(?:/[^/.]*|\.html?)\Z")


def _etag_suffix(version: str) -> bytes:
    return b'-webmcp-%s"' % version.encode()


def revalidate(scope: Scope, send: Send, version: str) -> Send:
    """Lets the host answer 304 only for a cached page that holds today's tag.

    A tagged page's ETag ends with the script's version. Otherwise a page cached before a deploy (or before
    the SDK was installed) would keep its old tools for as long as its own content stays the same.
    """
    suffix = _etag_suffix(version)
    headers: Headers = scope["headers"]
    validator = header(headers, b"if-none-match")
    current = suffix in validator
    if not (
        current or b"-webmcp-" in validator or (is_navigation(scope) and _PAGE_PATH.search(scope["path"]))
    ):
        return send
    scope["headers"] = [pair for pair in headers if pair[0] not in (b"if-none-match", b"if-modified-since")]
    if not current:
        return send
    scope["headers"].append((b"if-none-match", validator.replace(suffix, b'"')))

    async def send_with_suffix(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 304:
            message["headers"] = [
                (name, value.removesuffix(b'"') + suffix if name == b"etag" else value)
                for name, value in lower_cased(message.get("headers", ()))
            ]
        await send(message)

    return send_with_suffix


class PageTagger:
    """Takes over one HTML response. It holds back only the bytes before the place where the tag goes."""

    __slots__ = (
        "_coding", "_content_type", "_decoded", "_held", "_nonce", "_root", "_scope", "_send", "_start",
        "_version",
    )  # fmt: skip

    def __init__(self, scope: Scope, send: Send, root: str, version: str) -> None:
        self._scope, self._send, self._root, self._version = scope, send, root, version
        self._start: Message | None = None
        self._coding: Coding | None = None
        self._nonce: str | None = None
        self._content_type = self._held = self._decoded = b""

    def accepts(self, start: Message) -> bool:
        """Whether the response can take a tag. If so, the tagger sends `start` itself."""
        if start["status"] in _NO_WHOLE_PAGE:
            return False
        enforced: tuple[bytes, ...] = ()
        report_only: tuple[bytes, ...] = ()
        for name, value in start["headers"]:
            name = name.lower()
            if name == b"content-type":
                self._content_type = value.lower()
            elif name == b"content-security-policy":
                enforced += (value,)
            elif name == b"content-security-policy-report-only":
                report_only += (value,)
            elif name == b"content-disposition" and value.lower().startswith(b"attachment"):
                return False
            elif name == b"content-encoding" and value != b"identity":
                self._coding = None if self._coding else coding_for(value)  # a second layer is not undone
                if self._coding is None:
                    log_fault("Pages sent as %r get no WebMCP tag. Add it by hand.", value, traceback=False)
                    return False
        if enforced or report_only:
            allowed, self._nonce = csp.admission(enforced, report_only)
            if not allowed:
                return False
        self._start = start
        return True

    async def send(self, message: Message) -> None:
        if message["type"] != "http.response.body":
            return await self._send_extension(message)
        body, more = bytes(message.get("body", b"")), message.get("more_body", False)
        start = self._start
        if start is None:
            if self._coding:
                message = {**message, "body": self._coding.encode(self._coding.decode(body), not more)}
            return await self._send(message)

        self._held += body
        tagged = self._tagged(body, not more)
        if tagged is None:
            return None
        self._start = None
        if tagged is self._decoded:
            self._coding, body = None, self._held
        else:
            body = self._coding.encode(tagged, not more) if self._coding else tagged
            start = {**start, "headers": self._headers(start["headers"], len(body), more)}
        self._held = self._decoded = b""
        await self._send(start)
        return await self._send({**message, "body": body})

    async def _send_extension(self, message: Message) -> None:
        if self._start is not None and message["type"] == "http.response.pathsend":
            import anyio  # only servers with this extension need it

            body = await anyio.Path(message["path"]).read_bytes()
            return await self.send({"type": "http.response.body", "body": body})
        # What was held back goes out untagged, since an extension's message may not overtake it.
        if self._start is not None:
            start, self._start, self._coding = self._start, None, None
            await self._send(start)
            if self._held:
                await self._send({"type": "http.response.body", "body": self._held, "more_body": True})
        return await self._send(message)

    def _tagged(self, chunk: bytes, complete: bool) -> bytes | None:
        try:
            self._decoded = self._decoded + self._coding.decode(chunk) if self._coding else self._held
        except Exception:  # each codec has its own errors; the page goes out as it came
            return self._decoded
        tag = script_tag(self._root, self._version, self._nonce)
        return insert_tag(self._decoded, tag, self._content_type, complete=complete, request=self._scope)

    def _headers(self, original: Headers, length: int, more: bool) -> Headers:
        headers = []
        for name, value in original:
            name = name.lower()
            if name not in _STALE_AFTER_TAGGING:
                headers.append((name, value))
            elif name == b"content-length" and not (more and self._coding):
                total = int(value) + length - len(self._held) if more else length
                headers.append((name, b"%d" % total))
            # A 304 would pair the cached page's nonce with a new policy, so such pages get no validator.
            elif name == b"etag" and not self._nonce:
                quoted = value if value.endswith(b'"') else b'"%s"' % value
                headers.append((name, quoted[:-1] + _etag_suffix(self._version)))
        return headers
