"""A boot is slow, so the files of a subfolder share a guest. Any other file has its own."""

from pathlib import Path

import pytest

from support.waiting import need
from system.guest import image
from system.guest.machine import Guest
from system.steps import install_with_lingering

HERE = Path(__file__).parent

_guests = {}  # By group. It holds at most one, which is the guest of the running test.


def _group(path):
    return path.relative_to(HERE).parts[0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(HERE):
            item.add_marker(pytest.mark.xdist_group(_group(item.path)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The guest is gone by the time someone reads a failure, so the report has its journal."""
    report = yield
    if report.failed and (guest := _guests.get(_group(item.path))):
        report.sections.append(("The guest's journal", guest.recent_log()))
    return report


def _close_guests():
    while _guests:
        _guests.popitem()[1].close()


@pytest.fixture(scope="session")
def guest_image():
    need("qemu-system-x86_64")
    yield image.build()
    _close_guests()


@pytest.fixture(scope="module")
def guest(guest_image, request):
    group = _group(request.path)
    if group not in _guests:
        _close_guests()
        _guests[group] = Guest(guest_image)
        _guests[group].boot()
    yield _guests[group]
    _guests[group].log_everyone_out()


@pytest.fixture(scope="module")
def ann(guest):
    """An ordinary user's login, with the service installed as the manual says."""
    ann = guest.log_in("ann")
    if ann.run("test -e .config/systemd/user/cronwise.service").status:
        install_with_lingering(ann)
    return ann
