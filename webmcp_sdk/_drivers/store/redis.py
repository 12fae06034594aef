"""The store in Redis, for workers on several machines. Each operation is one script, on Redis's own clock."""

from collections.abc import Collection
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from webmcp_sdk._drivers.store import backend
from webmcp_sdk._drivers.store.backend import FORMAT_VERSION, Entry, Forgotten, StoreFull

_PREFIX = f"webmcp:{FORMAT_VERSION}:".encode()
_SOCKET_SECONDS = 1.0

_PRELUDE = f"""
local prefix = '{_PREFIX.decode()}'
local format = tonumber(redis.call('GET', 'webmcp:format') or 0)
if format > {FORMAT_VERSION} then
  return redis.error_reply('ERR this Redis has the newer format ' .. format .. ': upgrade webmcp-sdk')
end
if format == 0 then redis.call('SET', 'webmcp:format', {FORMAT_VERSION}) end
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function entry(key)
  local found = redis.call('HMGET', key, 'claim', 'alive', 'finished', 'answer')
  if not found[1] then return false end
  return {{found[1], now - found[2], found[3] and 1 or 0, found[4]}}
end

-- A sorted set of the live keys, by expiry, bounds their number.
local function has_room(index, key, lifetime, limit)
  redis.call('ZREMRANGEBYSCORE', index, 0, now)
  if redis.call('ZCARD', index) >= tonumber(limit) then return false end
  redis.call('ZADD', index, now + lifetime, key)
  if redis.call('PTTL', index) < tonumber(lifetime) then redis.call('PEXPIRE', index, lifetime) end
  return true
end

-- Since when the ledger is known to be whole. A snapshot or a replica may lack the last entries, so another
-- Redis process starts afresh. Where INFO is forbidden, only a total loss shows.
local function since()
  local info = redis.pcall('INFO', 'server')
  local process = type(info) == 'string' and string.match(info, 'run_id:(%x+)') or ''
  local known = redis.call('HMGET', prefix .. 'epoch', 'process', 'since')
  if known[1] == process then return tonumber(known[2]) end
  redis.call('HSET', prefix .. 'epoch', 'process', process, 'since', now)
  return now
end
"""
_SCRIPTS = {
    "start": "return since()",
    "peek": "return entry(KEYS[1])",
    "claim": """
        local claim, age, lifetime, limit = unpack(ARGV)
        local earlier = entry(KEYS[1])
        if earlier then return earlier end
        local evicted = tonumber(redis.call('ZSCORE', prefix .. 'calls', KEYS[1]) or 0) > now
        if (now - age < since() and tonumber(age) > 0) or evicted then return 'forgotten' end
        if not has_room(prefix .. 'calls', KEYS[1], lifetime, limit) then return 'full' end
        redis.call('HSET', KEYS[1], 'claim', claim, 'alive', now)
        redis.call('PEXPIRE', KEYS[1], lifetime)
    """,
    "finish": """
        local answer, lifetime, limit = unpack(ARGV)
        if redis.call('EXISTS', KEYS[1]) == 0 then return end
        if redis.call('HSETNX', KEYS[1], 'finished', 1) == 0 then return end
        redis.call('HSET', KEYS[1], 'alive', now, 'answer', answer)
        local answers, total = prefix .. 'answers', prefix .. 'answer-bytes'
        redis.call('RPUSH', answers, #answer .. ' ' .. KEYS[1])
        local bytes = redis.call('INCRBY', total, #answer)
        for _ = 1, 1000 do
          local size, key = string.match(redis.call('LINDEX', answers, 0) or '', '(%d+) (.+)')
          if not key or (bytes <= tonumber(limit) and redis.call('EXISTS', key) == 1) then break end
          redis.call('LPOP', answers)
          redis.call('HDEL', key, 'answer')
          bytes = redis.call('DECRBY', total, size)
        end
        redis.call('PEXPIRE', answers, lifetime)
        redis.call('PEXPIRE', total, lifetime)
    """,
    "keep_alive": """
        for _, key in ipairs(KEYS) do
          local found = entry(key)
          if found and found[3] == 0 then redis.call('HSET', key, 'alive', now) end
        end
    """,
    "count": """
        local lifetime, limit = unpack(ARGV)
        if redis.call('EXISTS', KEYS[1]) == 0 then
          if not has_room(prefix .. 'counters', KEYS[1], lifetime, limit) then return 'full' end
          redis.call('SET', KEYS[1], 0, 'PX', lifetime)
        end
        return {redis.call('INCR', KEYS[1]), redis.call('PTTL', KEYS[1])}
    """,
}


class RedisBackend:
    threads = 4
    needs_start = True

    def __init__(self, url: str) -> None:
        client = redis.Redis.from_url(
            url,
            socket_timeout=_SOCKET_SECONDS,
            socket_connect_timeout=_SOCKET_SECONDS,
            retry=Retry(NoBackoff(), 1),  # for a pooled connection that Redis has closed
        )
        self._scripts = {name: client.register_script(_PRELUDE + body) for name, body in _SCRIPTS.items()}

    def start(self) -> None:
        self._run("start", [])

    def claim(self, key: bytes, claim: bytes, age: float) -> Entry | None:
        lifetime = backend.RETENTION_SECONDS * 1000
        entry = _entry(
            self._run("claim", [_call(key)], claim, round(age * 1000), lifetime, backend.MAX_CALLS)
        )
        # The client's own retry finds the entry that its first try made.
        return None if entry and entry.claim == claim else entry

    def peek(self, key: bytes) -> Entry | None:
        return _entry(self._run("peek", [_call(key)]))

    def finish(self, key: bytes, answer: bytes) -> None:
        self._run("finish", [_call(key)], answer, backend.RETENTION_SECONDS * 1000, backend.MAX_ANSWER_BYTES)

    def keep_alive(self, keys: Collection[bytes]) -> None:
        self._run("keep_alive", [_call(key) for key in keys])

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        name = _PREFIX + b"counter:" + key.hex().encode()
        hits, milliseconds = self._run("count", [name], seconds * 1000, backend.MAX_COUNTERS)
        return hits, milliseconds / 1000

    def _run(self, script: str, keys: list[bytes], *arguments: bytes | int) -> Any:
        reply = self._scripts[script](keys, arguments)
        if reply == b"full":
            raise StoreFull("the store is full")
        if reply == b"forgotten":
            raise Forgotten
        return reply


def _call(key: bytes) -> bytes:
    return _PREFIX + b"call:" + key.hex().encode()


def _entry(reply: Any) -> Entry | None:
    return Entry(reply[0], reply[1] / 1000, bool(reply[2]), reply[3] or None) if reply else None
