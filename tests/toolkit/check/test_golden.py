"""The golden sites have no findings, of any severity, in either mode."""

from contextlib import ExitStack

import pytest
from fastapi import FastAPI
from fastapi.responses import RedirectResponse

from tests.servers import serving
from tests.toolkit.check.running import check
from webmcp_sdk.golden_impls import SITES, build


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in SITES}
    return {name: build(name, path, store=f"sqlite:///{path}/calls.db") for name, path in folders.items()}


@pytest.mark.parametrize("name", SITES)
def test_a_site_is_clean_in_process_and_calls_change_nothing(sites, name):
    before = sites[name].state()
    report = check(sites[name].app, "--call", "--page", sites[name].start_path)
    assert report["findings"] == []
    assert report["calls"] and sites[name].state() == before


@pytest.mark.slow
def test_the_sites_are_clean_in_a_browser(sites):
    """One run is sent on to each site in turn, which saves starting seven browsers."""
    with ExitStack() as servers:
        urls = {
            name: servers.enter_context(serving(site.app)) + site.start_path for name, site in sites.items()
        }
        signpost = FastAPI()
        signpost.get("/{name}")(lambda name: RedirectResponse(urls[name]))
        first, *others = SITES
        report = check(
            f"{servers.enter_context(serving(signpost))}/{first}", *(f"--page=/{n}" for n in others)
        )
    assert (report["findings"], len(report["pages"])) == ([], len(SITES))
