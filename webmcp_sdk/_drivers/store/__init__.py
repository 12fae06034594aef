"""The store that a site's workers share: the call ledger and rate-limit counters."""

from webmcp_sdk._drivers.state import SQLITE_SCHEME, sqlite_path, state_directory
from webmcp_sdk._drivers.store.backend import Backend
from webmcp_sdk._drivers.store.sqlite import SQLiteBackend

_REDIS_SCHEMES = ("redis://", "rediss://", "valkey://", "valkeys://", "unix://", "redis+sentinel://")


def backend_for(url: str | None) -> Backend:
    """Checks the URL now. Nothing is opened or created until it is needed."""
    if url is None:
        return SQLiteBackend(state_directory() / "ledger.db")
    if url.startswith(SQLITE_SCHEME):
        return SQLiteBackend(sqlite_path(url))
    if url.startswith(_REDIS_SCHEMES):
        try:
            from webmcp_sdk._drivers.store.redis import RedisBackend
        except ImportError as error:
            raise ImportError("A Redis store needs the redis package: pip install redis") from error
        return RedisBackend(url)
    # The URL is not echoed: it may hold a password.
    raise ValueError(
        "store is a URL that starts with sqlite:/// or redis:// (or valkey://, redis+sentinel://)."
    )
