"""Two workers under load while their disk or their Redis fails. Run with -s to see the figures."""

import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import pytest

from tests.core.once.redis_server import RedisServer
from tests.core.stress.load import Load
from tests.servers import wait_until

pytestmark = [pytest.mark.load, pytest.mark.timeout(900)]


@pytest.fixture
def disk(state_directory):
    """The ledger and the usage store on a small file system of their own."""
    state_directory.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", state_directory]).returncode:
        pytest.skip("Mounting a tmpfs needs root on Linux.")
    yield state_directory
    subprocess.run(["umount", "--lazy", state_directory], check=True)


def mixed(cluster, count):
    load = Load(cluster)
    return load.run(load.mixed(count))


def check_only_writes_suffered(cluster, load):
    """Returns how many writes were refused."""
    assert (load.statuses("person"), load.statuses("read")) == ({200}, {200, 404, 422})
    orders = cluster.orders()
    assert {(outcome, orders[item]) for item, outcome in load.writes.items()} <= {
        ("ok", 1),
        ("not_dispatched", 0),
        ("unknown", 0),  # the store failed after it had named its ledger
    }
    print(f"{load.answers.total()} requests; writes: {dict(Counter(load.writes.values()))}")
    return sum(outcome != "ok" for outcome in load.writes.values())


def check_usage_catches_up(calls):
    def recorded():
        command = [sys.executable, "-m", "webmcp_sdk", "usage", "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["totals"]["calls"]

    wait_until(lambda: recorded() == calls, 90)


def test_a_full_disk_stops_only_writes_and_only_while_it_is_full(disk, cluster):
    cluster.start()
    before = mixed(cluster, 200)
    with pytest.raises(OSError, match="No space"):
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).total))
    during = mixed(cluster, 1_000)
    assert check_only_writes_suffered(cluster, during) > 0
    wait_until(lambda: "Usage is not being recorded" in cluster.log())
    (disk / "ballast").unlink()
    after = mixed(cluster, 200)
    assert check_only_writes_suffered(cluster, after) == 0
    check_usage_catches_up(before.calls + during.calls + after.calls)
    assert "disk is full" in cluster.log()
    assert len(cluster.log().splitlines()) < 10


@pytest.mark.parametrize("used_before", [False, True])
def test_a_read_only_disk_stops_only_writes_and_only_while_it_lasts(disk, cluster, used_before):
    calls = 0
    if used_before:
        cluster.start()
        calls = mixed(cluster, 200).calls
        check_usage_catches_up(calls)
        cluster.stop()
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    cluster.start()
    during = mixed(cluster, 1_000)
    assert check_only_writes_suffered(cluster, during) == len(during.writes)
    subprocess.run(["mount", "-o", "remount,rw", disk], check=True)
    after = mixed(cluster, 200)
    # A worker learns from one refused write that its connection is still read-only.
    assert check_only_writes_suffered(cluster, after) <= len(cluster.ports)
    check_usage_catches_up(calls + during.calls + after.calls)
    assert len(cluster.log().splitlines()) < 10


def test_no_write_runs_twice_when_redis_restarts_empty(cluster, tmp_path):
    redis, load = RedisServer(tmp_path), Load(cluster)

    def restart():
        wait_until(lambda: len(load.writes) > 400, 300)
        redis.kill()
        time.sleep(2)
        redis.start()
        so_far = len(load.writes)
        wait_until(lambda: len(load.writes) > so_far + 400, 300)

    redis.start()
    try:
        cluster.start(SHOP_STORE=redis.url)
        with ThreadPoolExecutor(1) as pool:
            restarted = pool.submit(restart)
            load.run(takewhile(lambda _: not restarted.done(), load.mixed(50_000)))
        restarted.result()
        assert check_only_writes_suffered(cluster, load) > 0
        assert list(load.writes.values())[-100:] == ["ok"] * 100

        orders = cluster.orders()
        load.run(load.write(call) for call in orders)
        outcomes = Counter(load.writes[call] for call in orders)
        print(f"Each order sent again: {dict(outcomes)}")
        assert outcomes.keys() == {"ok", "unknown"}
        assert cluster.orders() == orders
    finally:
        redis.kill()
