"""A loopback proxy that takes turns between workers, and injects the faults that are planned for requests."""

import asyncio
import itertools
import random
import re
from collections import Counter, defaultdict, deque
from contextlib import suppress

_ITEM = re.compile(rb"POST \S*[?&]item=(\w+)")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_END_OF_HEAD = b"\r\n\r\n"

# Each ends with a closed connection, but for the last three.
NETWORK_FAULTS = (
    "drop before",  # the request never arrives
    "drop while running",  # it arrives, and nobody waits for the answer
    "drop and deliver late",  # it arrives after the copies that follow it
    "drop after",  # the whole answer is lost
    "cut in the headers",
    "cut in the body",
    "bad gateway",  # 502 instead of the answer
    "maintenance page",  # 200 instead of passing the request on
    "deliver twice",  # to both workers at once
)


def _page(status):
    return b"HTTP/1.1 %d X\r\ncontent-type: text/html\r\ncontent-length: 12\r\n\r\n<p>Back soon" % status


class Proxy:
    """The browser's connections are kept alive, since on those Chromium re-sends a POST by itself."""

    def __init__(self, workers, seed=0):
        self._ports = itertools.cycle([worker.port for worker in workers])
        self._random = random.Random(seed)
        self._tasks = set()
        self._strays = set()
        self.plans = defaultdict(deque)  # for each item, the faults that its next writes meet
        self.outages = {}  # for each item, the fault that all of its writes meet
        self.asks_to_drop = 0  # how many of the script's next questions about the ledger get no answer
        self.injected = Counter()
        self.copies = Counter()

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def settle(self):
        """Waits for the requests that the browser no longer waits for."""
        await asyncio.gather(*self._strays)

    async def close(self):
        self._server.close()
        for task in self._tasks | self._strays:
            task.cancel()

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            keep_open = True
            while keep_open:
                request = await _read_message(reader)
                answer, keep_open = await self._inject(request, self._fault_for(request))
                writer.write(answer)
                await writer.drain()
        writer.close()

    def _fault_for(self, request):
        if self.asks_to_drop and request.startswith(b"POST /_webmcp/ledger"):
            self.asks_to_drop -= 1
            self.injected["drop the question before the write"] += 1
            return "drop after"
        if not (match := _ITEM.match(request)):
            return None
        item = match[1].decode()
        self.copies[item] += 1
        if item in self.outages or not self.plans[item]:
            return self.outages.get(item)
        fault = self.plans[item].popleft()
        self.injected[fault] += 1
        return fault

    async def _inject(self, request, fault):
        """What the browser gets, and whether its connection stays open."""
        if fault == "drop before":
            return b"", False
        if fault == "strip the headers":
            request = re.sub(rb"(?i)\r\nwebmcp-[^\r]*", b"", request)
        if fault == "refuse":
            return _page(429), True
        if fault == "maintenance page":
            return _page(200), True
        if fault in ("drop while running", "drop and deliver late", "deliver twice"):
            delay = self._random.uniform(0.1, 1) if fault == "drop and deliver late" else 0
            self._strays.add(asyncio.create_task(self._forward(request, delay)))
            if fault != "deliver twice":
                return b"", False
        answer = await self._forward(request)
        if not answer or fault == "drop after":
            return b"", False
        body_starts = answer.index(_END_OF_HEAD) + len(_END_OF_HEAD)
        if fault == "cut in the headers":
            return answer[: self._random.randrange(1, body_starts)], False
        if fault == "cut in the body":
            return answer[: self._random.randrange(body_starts, len(answer))], False
        if fault == "refuse after passing on":
            return _page(429), True
        return _page(502) if fault == "bad gateway" else answer, True

    async def _forward(self, request, delay=0):
        """Nothing, if the worker died."""
        await asyncio.sleep(delay)
        reader, writer = await asyncio.open_connection("127.0.0.1", next(self._ports))
        try:
            writer.write(request)
            return await _read_message(reader)
        except (OSError, asyncio.IncompleteReadError):
            return b""
        finally:
            writer.close()


async def _read_message(reader):
    head = await reader.readuntil(_END_OF_HEAD)
    if b"\r\ntransfer-encoding: chunked" in head.lower():
        return head + await _read_chunks(reader)
    length = _LENGTH.search(head)
    return head + await reader.readexactly(int(length[1]) if length else 0)


async def _read_chunks(reader):
    chunks, size = b"", None
    while size != 0:
        line = await reader.readuntil(b"\r\n")
        size = int(line, 16)
        chunks += line + await reader.readexactly(size + 2)
    return chunks
