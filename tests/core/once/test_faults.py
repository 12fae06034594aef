"""The fault test: real Chromium, a faulty proxy and two workers. The long form prints its counts:

pytest tests/core/once/test_faults.py -m opt_in -s
"""

import json
import os

import pytest

from tests.core.once.ordeal import FAULTS, Ordeal, wishes

SEED = int(os.environ.get("WEBMCP_FAULT_SEED", 1))


def endure(site, browser, tool, faults, tabs):
    site.start()
    ordeal, planned = Ordeal(site, tool, SEED), wishes(SEED, faults)
    browser.start(ordeal.run(browser.playwright, planned, tabs)).result()
    print(json.dumps(ordeal.figures(planned), indent=2))
    return ordeal, ordeal.violations(planned)


def test_no_fault_duplicates_a_write_or_falsifies_an_outcome(site, native_browser):
    ordeal, violations = endure(site, native_browser, "order", faults=2 * len(FAULTS), tabs=4)
    assert violations == {}
    # One tab's kill can end another's write before the fault planned for that one strikes.
    assert ordeal.inflicted.total() > len(FAULTS)
    assert any(count for fault, count in ordeal.inflicted.items() if fault.startswith("kill"))


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_the_same_faults_do_duplicate_a_write_that_skips_the_ledger(site, native_browser):
    _, violations = endure(site, native_browser, "order_unguarded", faults=2 * len(FAULTS), tabs=4)
    assert len(violations["duplicate write"]) >= 5


@pytest.mark.opt_in
@pytest.mark.timeout(1800)
def test_a_thousand_faults(site, native_browser):
    ordeal, violations = endure(site, native_browser, "order", faults=1080, tabs=6)
    assert ordeal.inflicted.total() >= 1000
    assert violations == {}
