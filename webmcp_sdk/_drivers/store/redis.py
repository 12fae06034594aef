"""The store in Redis, for workers on several machines. Each operation is one script, on Redis's own clock."""

from collections.abc import Collection
from typing import Any

from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._drivers.store import backend
from webmcp_sdk._drivers.store.backend import FORMAT_VERSION, StoreFull, removal_note
from webmcp_sdk._drivers.store.redis_client import client_for

_PREFIX = f"webmcp:{FORMAT_VERSION}:".encode()

_PRELUDE = (
    f"""
local prefix, version = '{_PREFIX.decode()}', {FORMAT_VERSION}
"""
    + """
local calls, counters, epoch = prefix .. 'calls', prefix .. 'counters', prefix .. 'epoch'
local answers, answer_bytes = prefix .. 'answers', prefix .. 'answer-bytes'
local format = tonumber(redis.call('GET', 'webmcp:format') or 0)
if format > version then
  return redis.error_reply('ERR this Redis has the newer format ' .. format .. ': upgrade webmcp-sdk')
end
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function entry(key)
  local found = redis.call('HMGET', key, 'claim', 'alive', 'finished', 'answer')
  if not found[1] then return false end
  return {found[1], now - found[2], found[3] and 1 or 0, found[4]}
end

local function info(section)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text or ''  -- it may be forbidden
end

-- The bytes that we may take: a quarter of maxmemory, since the site's own data may live here too.
local function allowance()
  local limit = tonumber(string.match(info('memory'), 'maxmemory:(%d+)') or 0)
  return limit > 0 and limit / 4 or math.huge
end

-- The weights cover the keys, their places in the indexes, and the allocator's rounding.
local function taken()
  local answered = redis.call('GET', answer_bytes) or 0
  return redis.call('ZCARD', calls) * 700 + redis.call('ZCARD', counters) * 300 + answered * 1.25
end

-- A sorted set of the live keys, by expiry, bounds their number.
local function has_room(index, key, lifetime, limit)
  -- Redis checks its memory only at a script's first write, so that must be one which needs some.
  redis.call('SET', 'webmcp:format', version)
  redis.call('ZREMRANGEBYSCORE', calls, 0, now)
  redis.call('ZREMRANGEBYSCORE', counters, 0, now)
  if redis.call('ZCARD', index) >= tonumber(limit) or taken() >= allowance() then return false end
  redis.call('ZADD', index, now + lifetime, key)
  if redis.call('PTTL', index) < tonumber(lifetime) then redis.call('PEXPIRE', index, lifetime) end
  return true
end

-- The ledger's identity changes whenever entries may be lost. A snapshot or a replica may lack the last
-- entries, so another Redis process starts afresh. Where INFO is forbidden, only a total loss shows.
-- The index of calls tells of an evicted entry, so an evicted index is a loss too.
local function ledger_identity()
  -- A write, so that a primary that has become a replica refuses, and the client finds the new one.
  redis.call('SET', 'webmcp:format', version)
  local process = string.match(info('server'), 'run_id:(%x+)') or ''
  local known, since, indexed_until = unpack(redis.call('HMGET', epoch, 'process', 'since', 'until'))
  if known ~= process or (tonumber(indexed_until or 0) > now and redis.call('EXISTS', calls) == 0) then
    since = string.format('%.0f', math.max(now, (since or 0) + 1))
    redis.call('HSET', epoch, 'process', process, 'since', since, 'until', 0)
  end
  return string.sub(redis.sha1hex(process .. ' ' .. since), 1, 16)
end

local function note_last_expiry()
  redis.call('HSET', epoch, 'until', redis.call('ZRANGE', calls, -1, -1, 'WITHSCORES')[2] or 0)
end
"""
)
_SCRIPTS = {
    "identity": "return ledger_identity()",
    "clock": "return now",
    "peek": "return entry(KEYS[1])",
    "insert": """
        local stamp, lifetime, limit, ledger, began = unpack(ARGV)
        local earlier = entry(KEYS[1])
        if earlier then return earlier end
        local identity = ledger_identity()
        if ledger ~= '' and ledger ~= identity then return 'elsewhere' end
        local evicted = tonumber(redis.call('ZSCORE', calls, KEYS[1]) or 0) > now
        local removed = began ~= '' and tonumber(redis.call('GET', KEYS[2]) or 0) >= began + lifetime
        if evicted or removed then return 'forgotten' end
        if not has_room(calls, KEYS[1], lifetime, limit) then return 'full' end
        note_last_expiry()
        redis.call('HSET', KEYS[1], 'claim', stamp, 'alive', now)
        redis.call('PEXPIRE', KEYS[1], lifetime)
    """,
    "finish": """
        local answer, lifetime, limit, refused = unpack(ARGV)
        if redis.call('EXISTS', KEYS[1]) == 0 then return end
        if redis.call('HSETNX', KEYS[1], 'finished', 1) == 0 then return end
        redis.call('HSET', KEYS[1], 'alive', now, 'answer', answer)
        if refused == '1' then return end
        limit = math.min(limit, allowance() / 2)
        redis.call('RPUSH', answers, #answer .. ' ' .. KEYS[1])
        local bytes = redis.call('INCRBY', answer_bytes, #answer)
        for _ = 1, 1000 do
          local size, key = string.match(redis.call('LINDEX', answers, 0) or '', '(%d+) (.+)')
          if not key or (bytes <= limit and redis.call('EXISTS', key) == 1) then break end
          redis.call('LPOP', answers)
          redis.call('HDEL', key, 'answer')
          bytes = redis.call('DECRBY', answer_bytes, size)
        end
        redis.call('PEXPIRE', answers, lifetime)
        redis.call('PEXPIRE', answer_bytes, lifetime)
    """,
    "forget": """
        local expires = tonumber(redis.call('ZSCORE', calls, KEYS[1]) or 0)
        redis.call('DEL', KEYS[1])
        if expires > math.max(now, tonumber(redis.call('GET', KEYS[2]) or 0)) then
          redis.call('SET', KEYS[2], expires, 'PX', expires - now)
        end
        if redis.call('ZREM', calls, KEYS[1]) == 1 then note_last_expiry() end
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
          if not has_room(counters, KEYS[1], lifetime, limit) then return 'full' end
          redis.call('SET', KEYS[1], 0, 'PX', lifetime)
        end
        return {redis.call('INCR', KEYS[1]), redis.call('PTTL', KEYS[1])}
    """,
}


class RedisBackend:
    threads = 4
    needs_start = True

    def __init__(self, url: str) -> None:
        client = client_for(url)
        self._scripts = {name: client.register_script(_PRELUDE + body) for name, body in _SCRIPTS.items()}

    def start(self) -> None:
        self.identity()

    def identity(self) -> str:
        return str(self._run("identity", []), "ascii")

    def clock(self) -> int:
        return int(self._run("clock", []))

    def insert(
        self, key: bytes, stamp: bytes, ledger: str | None = None, began: int | None = None
    ) -> Entry | None:
        arguments: list[bytes | int] = [stamp, _lifetime(), backend.MAX_CALLS]
        arguments += [(ledger or "").encode(), b"" if began is None else began]
        entry = _entry(self._run("insert", [_call(key), _counter(removal_note(key))], *arguments))
        # The client's own retry finds the entry that its first try made.
        return None if entry and entry.stamp == stamp else entry

    def peek(self, key: bytes) -> Entry | None:
        return _entry(self._run("peek", [_call(key)]))

    def finish(self, key: bytes, answer: bytes, refused: bool = False) -> None:
        self._run("finish", [_call(key)], answer, _lifetime(), backend.MAX_ANSWER_BYTES, int(refused))

    def forget(self, key: bytes) -> None:
        self._run("forget", [_call(key), _counter(removal_note(key))])

    def keep_alive(self, keys: Collection[bytes]) -> None:
        self._run("keep_alive", [_call(key) for key in keys])

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        hits, milliseconds = self._run("count", [_counter(key)], seconds * 1000, backend.MAX_COUNTERS)
        return hits, milliseconds / 1000

    def _run(self, script: str, keys: list[bytes], *arguments: bytes | int) -> Any:
        reply = self._scripts[script](keys, arguments)
        if reply == b"full":
            raise StoreFull("the store is full, or has taken its quarter of Redis's maxmemory")
        if reply == b"forgotten":
            raise Forgotten
        if reply == b"elsewhere":
            raise OtherLedger
        return reply


def _lifetime() -> int:
    return entries.RETENTION_SECONDS * 1000


def _call(key: bytes) -> bytes:
    return _PREFIX + b"call:" + key.hex().encode()


def _counter(key: bytes) -> bytes:
    return _PREFIX + b"counter:" + key.hex().encode()


def _entry(reply: Any) -> Entry | None:
    return Entry(reply[0], reply[1] / 1000, bool(reply[2]), reply[3] or None) if reply else None
