import pytest

from tests.servers import serving
from tests.toolkit.suggest.pages import Pages
from webmcp_sdk._toolkit.suggest import fetcher


@pytest.fixture(scope="package", autouse=True)
def short_pause():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fetcher, "PAUSE_SECONDS", 0.001)
        yield


@pytest.fixture(scope="package")
def pages():
    app = Pages()
    with serving(app) as app.url:
        yield app
