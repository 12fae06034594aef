"""Shows a call only its own messages, and keeps all messages for the person's next page."""

from typing import Any

from django.contrib.messages import ERROR, WARNING
from django.contrib.messages.storage.base import BaseStorage
from django.http import HttpRequest, HttpResponseBase
from django.utils.safestring import SafeData

from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk.django._forms import plain_text
from webmcp_sdk.django._private import load_messages, message_storage

# Tells the page that a call is redirected to how many of the newest messages are the call's.
_COOKIE = "webmcp_messages"
_COOKIE_SECONDS = 60


class CallMessages(BaseStorage):
    """Stands in for the person's storage while the view runs."""

    def __init__(self, request: HttpRequest, headers: CallHeaders) -> None:
        super().__init__(request)
        self.persons = message_storage(request)
        self.level = self.persons.level
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.others: list[str] = []
        self._call = headers.call_id[:8]
        call, _, count = request.COOKIES.get(_COOKIE, "").partition("-")
        self._earlier = int(count[:4]) if headers.hop and call == self._call and count.isdecimal() else 0

    def add(self, level: int, message: Any, extra_tags: str = "") -> None:
        load_messages(self)  # the earlier ones, before this one joins them
        super().add(level, message, extra_tags)
        self.persons.add(level, message, extra_tags)
        if message and int(level) >= self.level:
            is_markup = isinstance(message, SafeData) or "safe" in str(extra_tags).split()
            text = plain_text(message) if is_markup else str(message)
            if int(level) >= ERROR:
                self.errors.append(text)
            elif int(level) >= WARNING:
                self.warnings.append(text)
            else:
                self.others.append(text)

    def pass_on(self, response: HttpResponseBase) -> None:
        added = len(self.errors) + len(self.warnings) + len(self.others)
        if added and 300 <= response.status_code < 400:
            value = f"{self._call}-{self._earlier + added}"
            response.set_cookie(_COOKIE, value, _COOKIE_SECONDS, httponly=True, samesite="Lax")

    def _get(self) -> tuple[list[Any], bool]:
        if not self._earlier:
            return [], True
        stored = list(self.persons)
        self.persons.used = False
        return stored[-self._earlier :], True
