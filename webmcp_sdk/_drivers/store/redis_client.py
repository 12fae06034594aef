"""Turns a store's URL into a client for Redis or Valkey, directly or through Sentinel.

The URL's query may hold any option that redis-py reads from one. `decode_responses` and `encoding` are
ignored, since the store keeps bytes.
"""

# Else the first connection imports these two in the background, and a child forked just then hangs on them.
import email.parser  # noqa: F401
import encodings.idna  # noqa: F401
import inspect
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import AbstractConnection, parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

_SOCKET_SECONDS = 1.0
_SENTINEL_SECONDS = 0.3  # short, since others can answer for a silent one
_MOST_CONNECTIONS = 10_000  # each greenlet may need one
_SENTINEL_PORT = 26379
# The URL itself is never echoed: it may hold a password.
_SENTINEL_FORM = (
    "A Sentinel store is redis+sentinel://[[user]:password@]host[:port][,host[:port]...]/service[/db], "
    "with ?sentinel_password=... if the sentinels have a password of their own, and redis-py's options."
)
_CONNECTION_OPTIONS = inspect.signature(AbstractConnection.__init__).parameters.keys() | {"socket_keepalive"}
_POOL_OPTIONS = {"max_connections", "timeout"}


def client_for(url: str) -> redis.Redis:
    """Connects to nothing yet."""
    if url.startswith("redis+sentinel://"):
        return _through_sentinels(url)
    options = _options(re.sub("^valkey", "redis", url))
    if _POOL_OPTIONS.isdisjoint(options):
        pool = redis.ConnectionPool(max_connections=_MOST_CONNECTIONS, **options)
    else:
        # The plain pool would refuse a write while its few connections are busy.
        options.setdefault("timeout", _SOCKET_SECONDS)
        pool = redis.BlockingConnectionPool(**options)  # type: ignore[no-untyped-call]
    return redis.Redis(connection_pool=pool)


def _options(url: str) -> dict[str, Any]:
    """Returns redis-py's options for a URL, which the site may also use for a client of its own."""
    given: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    # Older versions of redis-py parse these names into letters.
    named_errors = [error for error in given.get("retry_on_error", ()) if isinstance(error, type)]
    return {
        **_timeouts(_SOCKET_SECONDS),
        **given,
        # For a pooled connection that Redis has closed, or whose server a fail-over has made a replica.
        "retry": Retry(NoBackoff(), 1),
        "retry_on_error": [redis.ReadOnlyError, *named_errors],
        # The ledger holds bytes, and Redis reads scripts as UTF-8.
        "decode_responses": False,
        "encoding": "utf-8",
    }


def _through_sentinels(url: str) -> redis.Redis:
    authority, _, rest = url.partition("://")[2].partition("/")
    account, _, hosts = authority.rpartition("@")
    user, _, password = (unquote(part) or None for part in account.partition(":"))
    path, _, query = rest.partition("?")
    service, _, database = path.rstrip("/").partition("/")
    extras = dict(parse_qsl(query.replace("+", "%2B")))
    sentinel_password = extras.pop("sentinel_password", None)
    try:
        addresses = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
        places = [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses]
        options: dict[str, Any] = {"db": int(database or 0), "username": user, "password": password}
        options |= _options(f"redis://?{urlencode(extras)}")
    except ValueError:
        raise ValueError(_SENTINEL_FORM) from None
    if (
        not service
        or not all(host for host, _ in places)
        or extras.keys() - _CONNECTION_OPTIONS - _POOL_OPTIONS
    ):
        raise ValueError(_SENTINEL_FORM)
    asking = {**_timeouts(_SENTINEL_SECONDS), "retry": None, "password": sentinel_password}
    sentinels = Sentinel(places, sentinel_kwargs=asking)
    # Sentinel's pool cannot wait for a free connection, so a small one would refuse writes.
    options.pop("timeout", None)
    options["max_connections"] = _MOST_CONNECTIONS
    client: redis.Redis = sentinels.master_for(unquote(service), **options)
    return client


def _timeouts(seconds: float) -> dict[str, float]:
    return {"socket_timeout": seconds, "socket_connect_timeout": seconds}
