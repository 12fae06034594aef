"""The fault test: real Chromium, a faulty proxy and several workers. See tests/core/once/fault-test.md."""

import json
import os

import pytest

from tests.core.once import members_shop
from tests.core.once.fault_run import run_faults
from tests.core.once.nginx import DEAF
from tests.core.once.scenarios import CROSSINGS, FAULTS, SECOND_TABS, SIGN_INS, TIME_OUTS, plan_scenarios

SEED = int(os.environ.get("WEBMCP_FAULT_SEED", 1))
COUNT = int(os.environ.get("WEBMCP_FAULT_COUNT", 12 * len(FAULTS)))


@pytest.fixture
def site(site):
    site.build = members_shop.build
    return site


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("check", "deployment", "faults", "weakness"),
    [
        ("duplicate write", "two workers", ["drop after"], {"flaw": "skips the ledger"}),
        ("duplicate write", "two workers", CROSSINGS[:1], {"flaw": "skips the ledger"}),
        ("duplicate write", "two workers", TIME_OUTS[:1], {"flaw": "skips the ledger"}),
        ("duplicate write", "two workers", SECOND_TABS[:1], {"flaw": "skips the ledger"}),
        ("duplicate write", "unshared ledgers", ["deliver twice"], {"flaw": "skips the ledger"}),
        ("false success", "two workers", ["drop after"], {"flaw": "only says so"}),
        ("false failure", "two workers", ["drop after"], {"flaw": "denies it"}),
        # The SDK takes a cookie of this name for a tracker's.
        ("crossed answer", "two workers", SIGN_INS[:2], {"cookie": "_ga"}),
        ("crossed answer", "caching nginx", ["drop before"], {"cache_rules": DEAF}),
    ],
)
def test_each_check_can_fail(site, native_browser, check, deployment, faults, weakness):
    planned = [scenario for seed in range(6) for scenario in plan_scenarios(seed, 1, faults)]
    for number, scenario in enumerate(planned):
        scenario.item, scenario.blind_repeats, scenario.is_second = f"item{number}", 1, False
    run = run_faults(site, native_browser, planned, tabs=2, deployments=[deployment], **weakness)
    assert check in run.violations()


@pytest.mark.slow
@pytest.mark.timeout(300 + COUNT)
def test_no_fault_duplicates_a_write_falsifies_an_outcome_or_crosses_an_answer(site, native_browser):
    run = run_faults(site, native_browser, plan_scenarios(SEED, COUNT), tabs=12, seed=SEED)
    print("\n" + json.dumps({"store": type(site.store).__name__, "seed": SEED, **run.figures()}))
    for name, cases in run.violations().items():
        print(name, *cases, sep="\n")
    assert not run.violations()
    # One tab's kill can end another's write before the fault planned for that one strikes.
    assert run.injected.total() >= 0.8 * COUNT
    for word in ("kill", "reload", "another signs", "the same signs", "cancel as", "time out", "second tab"):
        assert any(fault.startswith(word) for fault in run.injected)
    assert run.figures()["duplicates refused"]
