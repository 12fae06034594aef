"""A site's settings, as the core needs them from a framework's adapter."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from webmcp_sdk._core.call.context import ToolCall
from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.faults import log_fault

Policy = Callable[[ToolCall], str | Awaitable[str | None] | None]
Visitor = Callable[[ToolCall], object]

MIN_RESULT_CHARS = 200


@dataclass(slots=True)
class Settings:
    inject: bool
    csrf: Csrf | None
    login_path: str | None
    policy: Policy | None
    visitor: Visitor | None
    max_result_chars: int
    origin_trial: str | None
    enabled: bool | Callable[[], bool]
    service_name: str | None

    def __post_init__(self) -> None:
        if self.csrf is not None and not isinstance(self.csrf, Csrf):
            raise TypeError(
                'csrf takes a webmcp_sdk.Csrf, such as Csrf(cookie="csrftoken", header="X-CSRF").'
            )
        if self.login_path is not None and not self.login_path.startswith("/"):
            raise ValueError(f'login_path is a path such as "/login", not {self.login_path!r}.')
        if self.max_result_chars < MIN_RESULT_CHARS:
            raise ValueError(f"max_result_chars must be at least {MIN_RESULT_CHARS}.")
        if self.origin_trial is not None:
            self.origin_trial = self.origin_trial.strip()
            if not (self.origin_trial.isascii() and self.origin_trial.isprintable()):
                raise ValueError("origin_trial is the token that Chrome issued: one line of base64.")

    @property
    def login_paths(self) -> tuple[str, ...]:
        """Where the site sends those who must sign in. Each may hold a query."""
        return (self.login_path,) if self.login_path else ()

    def is_enabled(self) -> bool:
        try:
            return bool(self.enabled() if callable(self.enabled) else self.enabled)
        except Exception:
            log_fault("WebMCP(enabled=...) raised, so the tools are off.")
            return False
