"""A process that serves one contender under uvicorn, and takes orders as JSON lines on standard input."""

import asyncio
import json
import socket
import sys
import time
from typing import Any

import uvicorn

from benchmarks.targets import contenders
from benchmarks.targets.asgi import Batch
from benchmarks.targets.traffic import Request


class Distant:
    """Delays every request as a network would, and notes its path and the size of its answer."""

    def __init__(self, app: Any, latency: float) -> None:
        self._app, self._latency = app, latency
        self.served: list[dict[str, Any]] = []

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        entry = {"path": scope["path"], "bytes": 0}
        self.served.append(entry)

        async def send_counted(message: dict[str, Any]) -> None:
            entry["bytes"] += len(message.get("body", b""))
            await send(message)

        await asyncio.sleep(self._latency)
        return await self._app(scope, receive, send_counted)


async def serve(config: uvicorn.Config) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    while not server.started:
        if serving.done():
            sys.exit("The app did not start.")
        await asyncio.sleep(0.01)
    print(listener.getsockname()[1], flush=True)

    harness_seconds = 0.0
    while line := await asyncio.to_thread(sys.stdin.readline):
        reply: Any = None
        match json.loads(line):
            case ["cpu"]:
                reply = time.process_time() - harness_seconds
            case ["send", request, count]:
                before = time.thread_time()
                batch = Batch(Request(**request), count)
                harness_seconds += time.thread_time() - before
                await batch.send_to(config.app)
            case ["served"]:
                reply, config.app.served = config.app.served, []
        print(json.dumps(reply), flush=True)
    server.should_exit = True
    await serving


def main(contender: str, options: dict[str, Any], latency: float, h11: bool) -> None:
    app = getattr(contenders, contender)(**options)
    config = uvicorn.Config(
        Distant(app, latency) if latency else app,
        http="h11" if h11 else "httptools",
        loop="asyncio" if h11 else "uvloop",
        log_level="warning",
        access_log=False,
    )
    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(serve(config))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
