from contextlib import closing

import pytest

from support.cluster import Cluster


@pytest.fixture
def cluster(tmp_path, postgres):
    with closing(Cluster(tmp_path, postgres, lease="30s")) as cluster:
        yield cluster
