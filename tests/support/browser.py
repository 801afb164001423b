"""Chromium, and a real HTTP server over the hand-stepped rig for it to visit."""

import asyncio
import socket
import threading
from contextlib import closing, contextmanager
from urllib.parse import quote

import uvicorn
from playwright.sync_api import expect, sync_playwright

from cronwise.core.time.durations import DAY
from cronwise.operations.access.tokens import create_token, log_in
from cronwise.web.common.access import cookie_name
from cronwise.web.common.viewer import BROWSER_ZONE
from support.waiting import need
from support.web import WebRig

VIEWER_ZONE = "Asia/Tokyo"  # Nine hours ahead of the rig's, all year.
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 700}, "has_touch": True},
}

expect.set_options(timeout=20_000)


class Chromium:
    """Playwright marks its event loop as running, which would break `asyncio.run` in other tests.
    So the mark is set only while the browser is in use.
    """

    def __init__(self):
        program = need("chromium")
        self._playwright = sync_playwright().start()
        self._loop = asyncio.get_running_loop()
        with self._marking_the_loop():
            self._browser = self._playwright.chromium.launch(
                executable_path=program, args=["--disable-gpu"]
            )

    @contextmanager
    def _marking_the_loop(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    @contextmanager
    def in_use(self):
        with self._marking_the_loop():
            yield self._browser

    def close(self):
        with self._marking_the_loop():
            self._browser.close()
            self._playwright.stop()


@contextmanager
def watched_page(browser, url, **options):
    """A page in a new context. No script or request may fail, and no other host may be asked."""
    troubles = []

    def on_console(line):
        # Chromium also logs each refusal, such as that of a form with a mistake in it.
        if line.type == "error" and not line.text.startswith("Failed to load resource"):
            troubles.append(line.text)

    with closing(browser.new_context(base_url=url, **options)) as context:
        context.on("weberror", lambda error: troubles.append(error.error))
        context.on("console", on_console)
        context.on("request", lambda it: it.url.startswith(f"{url}/") or troubles.append(it.url))
        context.on("response", lambda it: it.status == 500 and troubles.append(it))
        yield context.new_page()
    assert troubles == []


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


class BrowserRig(WebRig):
    """The server runs in a thread, with the rig's clock and zone. It sees a daemon running."""

    def __init__(self, folder):
        super().__init__(folder, "2027-01-04T00:00:00Z")
        self.show_a_daemon()
        self._tokens = {}
        config = uvicorn.Config(
            self.app, ws="none", lifespan="off", log_config=None, timeout_graceful_shutdown=5
        )
        self._server = uvicorn.Server(config)
        self.site.is_stopping = lambda: self._server.should_exit
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()

    def open_store(self, busy_timeout=20):
        """The rig may have to wait for a request that is writing."""
        return super().open_store(busy_timeout)

    def _open_for_a_request(self):
        return self._open()

    def log_in(self, page, url, role="admin", group=None, zone=VIEWER_ZONE):
        """Give a page the cookies of a login, which lasts however far a test moves the clock."""
        name = f"{role}-of-{group}" if group else role
        if name not in self._tokens:
            self._tokens[name] = create_token(self.space, name, role, group)[0]
        now, self.now = self.now, self.now + 3650 * DAY
        login = log_in(self.space, self._tokens[name])
        self.now = now
        cookies = [{"name": cookie_name(self.space), "value": login, "httpOnly": True}]
        cookies += [{"name": BROWSER_ZONE, "value": quote(zone, safe="")}] if zone else []
        page.context.add_cookies([cookie | {"url": url} for cookie in cookies])

    def close(self):
        self._server.should_exit = True
        self._thread.join()
        super().close()
