"""Orders as lines in files, so that a test can count them whatever became of the worker."""

import asyncio
import os
import secrets
import time


class OrderLog:
    """The orders that were placed. A test can also hold a write "before" or "after" it takes effect."""

    def __init__(self, directory):
        self._directory = directory

    def orders(self, item, visitor=""):
        return self._lines(f"orders-{item}-{visitor}")

    def add(self, item, visitor=""):
        receipt = secrets.token_hex(8)
        self._append(f"orders-{item}-{visitor}", receipt)
        return receipt

    def hold(self, item, point):
        (self._directory / f"hold-{point}-{item}").touch()

    def release(self, item, point):
        (self._directory / f"hold-{point}-{item}").unlink(missing_ok=True)

    def is_held(self, item, point):
        return (self._directory / f"hold-{point}-{item}").exists()

    def reached(self, item, point):
        """The process ids of the workers that came to a hold."""
        return [int(pid) for pid in self._lines(f"reached-{point}-{item}")]

    def arrive(self, item, point):
        if self.is_held(item, point):
            self._append(f"reached-{point}-{item}", os.getpid())

    async def pass_through(self, item, point):
        self.arrive(item, point)
        while self.is_held(item, point):
            await asyncio.sleep(0.01)

    def pass_through_blocking(self, item, point):
        self.arrive(item, point)
        while self.is_held(item, point):
            time.sleep(0.01)

    def _append(self, name, line):
        with (self._directory / name).open("a") as file:
            file.write(f"{line}\n")

    def _lines(self, name):
        path = self._directory / name
        return path.read_text().split() if path.exists() else []
