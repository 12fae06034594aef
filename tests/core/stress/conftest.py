from contextlib import closing

import pytest

from tests.core.stress.cluster import Cluster


@pytest.fixture
def cluster(tmp_path):
    with closing(Cluster(tmp_path)) as workers:
        yield workers
