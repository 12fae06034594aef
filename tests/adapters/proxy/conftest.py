import pytest

from tests.adapters.proxy.site import Site
from tests.servers import serving


@pytest.fixture(scope="module")
def site():
    app = Site()
    with serving(app, proxy_headers=False) as app.url:
        yield app
