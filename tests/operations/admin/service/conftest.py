from pathlib import Path

import pytest

from support.systemd import Machine, Manager


@pytest.fixture
def manager(cronwise):
    return Manager(cronwise)


@pytest.fixture
def machine(cronwise):
    return Machine(cronwise)


@pytest.fixture
def unit(cronwise):
    return Path(cronwise.env["HOME"], ".config/systemd/user/cronwise.service")
