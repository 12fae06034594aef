"""The fault test's short form."""

from contextlib import closing

import pytest

from tests.adapters.django.members_shop import build_asgi, build_wsgi
from tests.core.once.fault_run import run_faults
from tests.core.once.scenarios import FAULTS, plan_scenarios
from tests.core.once.stores import STORES
from tests.core.once.workers import Site, under_gunicorn, under_uvicorn


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "server"), [(build_wsgi, under_gunicorn), (build_asgi, under_uvicorn)], ids=["wsgi", "asgi"]
)
def test_no_fault_repeats_or_misreports_an_order(tmp_path, native_browser, build, server):
    with closing(Site(tmp_path, STORES["sqlite"](tmp_path), build, server)) as site:
        run = run_faults(site, native_browser, plan_scenarios(1, 3 * len(FAULTS)))
    assert not run.violations()
    assert run.injected.total() > 2 * len(FAULTS)
