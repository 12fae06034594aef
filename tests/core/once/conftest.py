from contextlib import closing

import pytest

from tests.core.once.stores import STORES
from tests.core.once.workers import Site


@pytest.fixture(params=STORES)
def site(request, tmp_path):
    """The shop on each store, with no worker yet."""
    with closing(Site(tmp_path, STORES[request.param](tmp_path))) as site:
        yield site
