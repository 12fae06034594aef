"""Both stores behind one set of failures, so that each test runs on either."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

from tests.core.once.redis_server import RedisServer


class SQLiteStore:
    url = None  # the default, under WEBMCP_STATE_DIR

    def __init__(self, directory):
        self.directory = directory / "state"
        self._file = self.directory / "ledger.db"

    def close(self):
        pass

    def contents(self):
        return b"".join(path.read_bytes() for path in sorted(self.directory.iterdir()))

    def calls(self):
        with self._connection() as database:
            return database.execute("SELECT count(*) FROM calls").fetchone()[0]

    def size(self):
        with self._connection() as database:
            database.execute("PRAGMA wal_checkpoint")
        return self._file.stat().st_size

    def lose_everything(self):
        shutil.rmtree(self.directory)

    def become_newer(self):
        self.directory.mkdir()
        with self._connection() as database:
            database.executescript("CREATE TABLE future (thing); PRAGMA user_version = 2")

    @contextmanager
    def hanging(self):
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def down(self):
        """A file stands where the directory should be."""
        aside = self.directory.rename(self.directory.with_name("aside"))
        self.directory.touch()
        yield
        self.directory.unlink()
        aside.rename(self.directory)

    def _connection(self):
        return closing(sqlite3.connect(self._file, timeout=60, isolation_level=None))


class RedisStore:
    def __init__(self, directory):
        self.server = RedisServer(directory)
        self.server.start()
        self.url, self.client = self.server.url, self.server.client
        self.close, self.hanging = self.server.kill, self.server.hanging

    def contents(self):
        self.client.config_set("rdbcompression", "no")
        return b"".join(key + self.client.dump(key) for key in sorted(self.client.keys()))

    def calls(self):
        return len(self.client.keys("webmcp:1:call:*"))

    def size(self):
        return sum(self.client.memory_usage(key, samples=0) or 0 for key in self.client.keys("*"))

    def lose_everything(self):
        self.server.kill()
        self.server.start()

    def become_newer(self):
        self.client.set("webmcp:format", 2)

    @contextmanager
    def down(self):
        self.client.save()
        self.server.kill()
        yield
        self.server.start()


STORES = {"sqlite": SQLiteStore, "redis": RedisStore}
