from contextlib import closing

import pytest

from support.web import WebRig


@pytest.fixture
def rig(tmp_path):
    with closing(WebRig(tmp_path / "rig")) as rig:
        yield rig
