import pytest

from tests.core.scripted.visitors import InBrowser, InProcess
from webmcp_sdk.testing import ToolClient


@pytest.fixture(params=["ToolClient", pytest.param("Chromium", marks=pytest.mark.slow)])
def agent(request, site):
    if request.param == "Chromium":
        yield InBrowser(request.getfixturevalue("open_tab")(site.app, interface="wsgi"))
    else:
        with ToolClient(site.app) as client:
            yield InProcess(client)
