from contextlib import closing

import pytest

from support.waiting import need
from system.guest import image
from system.guest.machine import Guest


@pytest.fixture(scope="session")
def guest_image():
    need("qemu-system-x86_64")
    return image.build()


@pytest.fixture(scope="module")
def guest(guest_image):
    """A boot is slow, so the tests of a file share one guest."""
    with closing(Guest(guest_image)) as guest:
        yield guest.boot()
