from contextlib import ExitStack, closing

import pytest

from support.browser import SCREENS, VIEWER_ZONE, BrowserRig, Chromium, watched_page
from support.nginx import nginx
from support.web import WebRig

BEHIND_NGINX = "nginx"


def pytest_generate_tests(metafunc):
    if "screen" in metafunc.fixturenames:
        is_main = metafunc.definition.get_closest_marker("main_browser_test")
        metafunc.parametrize("screen", [*SCREENS, BEHIND_NGINX] if is_main else list(SCREENS))


def pytest_itemcollected(item):
    if "chromium" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def rig(request, tmp_path):
    kind = BrowserRig if "open_page" in request.fixturenames else WebRig
    with closing(kind(tmp_path / "rig")) as rig:
        yield rig


@pytest.fixture(scope="session")
def shared_chromium():
    with closing(Chromium()) as chromium:
        yield chromium


@pytest.fixture
def chromium(shared_chromium):
    with shared_chromium.in_use() as browser:
        yield browser


@pytest.fixture
def open_page(rig, chromium, screen, tmp_path):
    """Opens a blank page with cookies of its own. With `role=None`, it is not logged in.

    Other keywords are those of Playwright's `new_context`, such as `color_scheme`.
    """
    with ExitStack() as stack:
        url, defaults = rig.url, SCREENS.get(screen, SCREENS["desktop"])
        if screen == BEHIND_NGINX:
            url = stack.enter_context(nginx(tmp_path / "nginx", rig.url))
        defaults = defaults | {"timezone_id": VIEWER_ZONE, "ignore_https_errors": True}

        def open_page(role="admin", group=None, **options):
            options = defaults | options
            page = stack.enter_context(watched_page(chromium, url, **options))
            if role:
                has_script = options.get("java_script_enabled", True)
                rig.log_in(page, url, role, group, has_script and options["timezone_id"])
            return page

        yield open_page


@pytest.fixture
def page(open_page):
    return open_page()
