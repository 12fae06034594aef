"""A real redis-server on a free loopback port."""

import signal
import subprocess
from contextlib import contextmanager, suppress

import redis

from tests.servers import free_port, wait_until


class RedisServer:
    """It saves nothing unless told to, so a restart empties it."""

    def __init__(self, directory, *options, program="redis-server", password=None, lines=()):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, password=password, retry=None)
        lines = ["bind 127.0.0.1", f"port {self.port}", 'save ""', f'dir "{directory}"', *lines]
        if password:
            lines += [f"requirepass {password}", f"masterauth {password}"]
        configuration = directory / f"{self.port}.conf"
        configuration.write_text("\n".join(lines))
        self._command = list(map(str, [program, configuration, *options]))

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(self._answers, 60)

    def kill(self):
        self._process.kill()
        self._process.wait()
        self.client.close()

    @contextmanager
    def hanging(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def _answers(self):
        assert self._process.poll() is None, "redis-server did not start"
        with suppress(redis.ConnectionError):
            return self.client.ping()
