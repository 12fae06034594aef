"""Turns a store's URL into a client for Redis or Valkey, directly or through Sentinel."""

# Else the first connection imports these two in the background, and a child forked just then hangs on them.
import email.parser  # noqa: F401
import encodings.idna  # noqa: F401
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import Sentinel

_SOCKET_SECONDS = 1.0
_SENTINEL_SECONDS = 0.3  # short, since others can answer for a silent one
_SENTINEL_PORT = 26379
# The URL itself is never echoed: it may hold a password.
_SENTINEL_FORM = (
    "A Sentinel store is redis+sentinel://[[user]:password@]host[:port][,host[:port]...]/service[/db], "
    "with ?sentinel_password=... if the sentinels have a password of their own."
)


def client_for(url: str) -> redis.Redis:
    """Connects to nothing yet."""
    options: dict[str, Any] = {
        **_timeouts(_SOCKET_SECONDS),
        "max_connections": 10_000,  # each greenlet may need one
        # For a pooled connection that Redis has closed, or whose server a fail-over has made a replica.
        "retry": Retry(NoBackoff(), 1),
        "retry_on_error": [redis.ReadOnlyError],
    }
    if url.startswith("redis+sentinel://"):
        return _through_sentinels(url, options)
    return redis.Redis.from_url(re.sub("^valkey", "redis", url), **options)


def _through_sentinels(url: str, options: dict[str, Any]) -> redis.Redis:
    authority, _, rest = url.partition("://")[2].partition("/")
    account, _, hosts = authority.rpartition("@")
    user, _, password = (unquote(part) or None for part in account.partition(":"))
    path, _, query = rest.partition("?")
    service, _, database = path.rstrip("/").partition("/")
    extras = dict(parse_qsl(query.replace("+", "%2B")))
    try:
        addresses = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
        places = [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses]
        options |= {"db": int(database or 0), "username": user, "password": password}
    except ValueError:
        raise ValueError(_SENTINEL_FORM) from None
    if not service or not all(host for host, _ in places) or extras.keys() - {"sentinel_password"}:
        raise ValueError(_SENTINEL_FORM)
    asking = {**_timeouts(_SENTINEL_SECONDS), "retry": None, "password": extras.get("sentinel_password")}
    sentinels = Sentinel(places, sentinel_kwargs=asking)
    client: redis.Redis = sentinels.master_for(unquote(service), **options)
    return client


def _timeouts(seconds: float) -> dict[str, float]:
    return {"socket_timeout": seconds, "socket_connect_timeout": seconds}
