import fcntl
import signal
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.postgres import Server
from support.product import Product
from support.rig import Rig
from support.workers import shared_folder

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help = "run the tests that use a rig, and those of the cluster, on PostgreSQL"
    parser.addoption("--postgres", action="store_true", help=help)


def pytest_configure(config):
    # A shell starts its background jobs with Ctrl-C ignored, which the product would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    meaning = "it tests something that a cluster does not have, so --postgres deselects it"
    config.addinivalue_line("markers", f"one_machine_only(feature): {meaning}")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        is_cluster = item.path.parent.name == "cluster"
        if not config.option.postgres:
            return not is_cluster
        has_rig = "rig" in item.fixturenames or item.get_closest_marker("own_rig")
        is_local = any(map(item.get_closest_marker, ("sqlite_only", "one_machine_only")))
        is_minor = "screen" in item.fixturenames and "main_browser_test" not in item.keywords
        return is_cluster or (has_rig and not is_local and not is_minor)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure in CI must show what the daemons said, since their files do not outlive the run."""
    report = yield
    if report.failed and (folder := item.funcargs.get("tmp_path")):
        for log in sorted(filter(Path.is_file, folder.glob("*.log"))):
            last_lines = log.read_text(errors="replace").splitlines()[-15:]
            report.sections.append((f"The end of {log.name}", "\n".join(last_lines)))
    return report


@pytest.fixture(scope="session", autouse=True)
def postgres(request):
    if not request.config.option.postgres:
        yield None
        return
    with closing(Server()) as Rig.postgres:
        yield Rig.postgres


@pytest.fixture(autouse=True)
def share_of_the_machine(request, tmp_path_factory):
    """A test with the marker `alone` waits until no other test is running."""
    is_alone = request.node.get_closest_marker("alone")
    with open(shared_folder(tmp_path_factory) / "machine.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield
        fcntl.flock(lock, fcntl.LOCK_UN)


@pytest.fixture
def cronwise(tmp_path):
    with closing(Product(tmp_path)) as product:
        yield product


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "rig")) as rig:
        yield rig
