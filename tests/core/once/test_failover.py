"""Valkey, and Redis when its primary changes."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi import FastAPI

from tests.core.once.calls import Call, verdict
from tests.core.once.redis_server import RedisServer
from tests.core.once.workers import Site
from tests.end_to_end.programs import ROOT, run
from tests.servers import free_port, wait_until
from webmcp_sdk.fastapi import WebMCP


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_redis(cleanup, tmp_path_factory):
    def started(*options, **more):
        server = RedisServer(tmp_path_factory.mktemp("redis"), *options, **more)
        server.start()
        cleanup.callback(server.kill)
        return server

    return started


@pytest.fixture
def site_on(cleanup, tmp_path):
    def started(url):
        site = cleanup.enter_context(closing(Site(tmp_path, SimpleNamespace(url=url, close=lambda: None))))
        site.start()
        return site

    return started


@pytest.fixture(scope="module")
def valkey():
    kept = os.pathsep.join([os.environ["PATH"], str(ROOT / ".venv-valkey/bin")])
    program = shutil.which("valkey-server", path=kept)
    assert program, "This test needs valkey-server. .ci/run installs it."
    return program


def runs_once(site, item):
    one, two = site.workers
    call = Call(site, "order", item)
    first = call.send(one)
    return verdict(first) == "ok" and call.resend(two).content == first.content


def replica_of(primary, start_redis, **options):
    primary.client.config_set("repl-diskless-sync-delay", 0)
    replica = start_redis("--replicaof", "127.0.0.1", primary.port, **options)
    wait_until(lambda: replica.client.info("replication")["master_link_status"] == "up", 60)
    return replica


def await_replication(primary, replica):
    written = primary.client.info("replication")["master_repl_offset"]
    wait_until(lambda: replica.client.info("replication")["slave_repl_offset"] >= written)


class MovingAddress:
    """One port whose new connections go to `target`, as a managed Redis's name does. Old ones stay put."""

    def __init__(self, target):
        self.target, self._listener = target, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.target.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with source, suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


def test_a_fail_over_behind_one_address(start_redis, site_on, cleanup):
    old = start_redis()
    new = replica_of(old, start_redis)
    address = cleanup.enter_context(closing(MovingAddress(old)))
    site = site_on(f"redis://127.0.0.1:{address.port}")
    one, two = site.workers
    kept, lost = Call(site, "order", "kept"), Call(site, "order", "lost")
    first = kept.send(one)
    await_replication(old, new)

    new.client.replicaof("no", "one")
    assert verdict(lost.send(two)) == "ok"  # the replica never hears of it
    new.client.config_set("repl-diskless-sync-delay", 0)
    old.client.replicaof("127.0.0.1", new.port)
    wait_until(lambda: old.client.info("replication")["master_link_status"] == "up", 60)
    address.target = new

    assert runs_once(site, "after")
    assert kept.resend(two).content == first.content
    assert verdict(lost.resend(one)) == ("unavailable", "unknown")
    assert [len(site.order_log.orders(item)) for item in ("kept", "lost", "after")] == [1, 1, 1]


@pytest.mark.slow
def test_sentinels_with_passwords_a_database_and_one_of_them_down(start_redis, site_on):
    old = start_redis(password="p@ss/word")
    new = replica_of(old, start_redis, password="p@ss/word")
    watching = [f"monitor shop 127.0.0.1 {old.port} 1", "auth-pass shop p@ss/word"]
    watching += ["down-after-milliseconds shop 1000", "failover-timeout shop 3000"]
    sentinel = start_redis("--sentinel", password="look+out", lines=[f"sentinel {line}" for line in watching])
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
    site = site_on(f"redis+sentinel://:p%40ss%2Fword@{hosts}/shop/3?sentinel_password=look+out")
    call = Call(site, "order", "tea")
    first = call.send(site.workers[0])
    assert verdict(first) == "ok"
    assert list(old.client.info("keyspace")) == ["db3"]
    await_replication(old, new)
    wait_until(
        lambda: [s for s in sentinel.client.sentinel_slaves("shop") if s["master-link-status"] == "ok"], 60
    )

    old.kill()
    wait_until(lambda: sentinel.client.sentinel_master("shop")["port"] == new.port, 60)
    assert runs_once(site, "cake")
    assert call.resend(site.workers[1]).content == first.content
    assert len(site.order_log.orders("tea")) == len(site.order_log.orders("cake")) == 1


@pytest.mark.parametrize(
    "rest", ["host", "/shop", "host:port/shop", "host/shop/first", "host,/shop", "host/shop?pasword=x"]
)
def test_a_wrong_sentinel_url_is_told_the_form_and_not_echoed(rest):
    with pytest.raises(ValueError, match=r"host\[:port\].*/service") as raised:
        WebMCP(FastAPI(), store=f"redis+sentinel://:hunter2@{rest}")
    assert "hunter2" not in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["valkey", "valkeys"])
def test_valkey(start_redis, site_on, valkey, scheme, tmp_path):
    key, certificate, secure_port = Path(tmp_path, "key.pem"), Path(tmp_path, "cert.pem"), free_port()
    subject = ["-subj", "/CN=valkey", "-addext", "subjectAltName=IP:127.0.0.1"]
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        "-keyout",
        key,
        "-out",
        certificate,
        *subject,
    )
    tls = ["--tls-port", secure_port, "--tls-cert-file", certificate, "--tls-key-file", key]
    server = start_redis(*tls, "--tls-auth-clients", "no", program=valkey)
    assert server.client.info("server")["server_name"] == "valkey"
    address = f"{secure_port}?ssl_ca_certs={certificate}" if scheme == "valkeys" else server.port
    site = site_on(f"{scheme}://127.0.0.1:{address}")

    assert runs_once(site, "tea")
    limited = [verdict(Call(site, "order_sparingly", "jam").send(site.workers[0])) for _ in range(4)]
    assert limited == ["ok", "ok", "ok", ("rate_limited", "not_dispatched")]
    call = Call(site, "order", "cake")
    call.send(site.workers[0])
    server.kill()
    server.start()
    assert verdict(call.resend(site.workers[1])) == ("unavailable", "unknown")
    assert len(site.order_log.orders("tea")) == len(site.order_log.orders("cake")) == 1
