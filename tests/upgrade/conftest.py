import pytest

from support.release import released_code

pytest.register_assert_rewrite("support.after_upgrade", "support.old_home")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return released_code(tmp_path_factory)
