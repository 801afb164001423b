from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from support.product import Product
from support.rig import Rig

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cronwise(tmp_path):
    with closing(Product(tmp_path)) as product:
        yield product


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "rig")) as rig:
        yield rig
