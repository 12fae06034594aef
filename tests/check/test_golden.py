"""The golden sites have no findings, of any severity, in either mode."""

import pytest

from tests.check.running import check
from tests.servers import serving
from webmcp_sdk.golden_impls import SITES, build


@pytest.mark.parametrize("name", SITES)
def test_a_golden_site_is_clean(name, tmp_path):
    site = build(name, tmp_path, store=f"sqlite:///{tmp_path}/calls.db")
    before = site.state()
    in_process = check(site.app, "--call", "--page", site.start_path)
    with serving(site.app) as url:
        in_browser = check(url + site.start_path)
    assert (in_process["findings"], in_browser["findings"]) == ([], [])
    assert in_process["calls"] and site.state() == before
    assert (
        set()
        < {tool["name"] for tool in in_browser["tools"]}
        <= {tool["name"] for tool in in_process["tools"]}
    )
