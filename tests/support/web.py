"""The web server, as a process or within the test's own, and clients that hold tokens."""

import re
import subprocess
import time

import httpx2
from fastapi.routing import iter_route_contexts
from starlette.testclient import TestClient

from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import create_token
from cronwise.web.app import create_app
from cronwise.web.common.site import Site
from support.product import Daemon
from support.rig import Rig


class Server:
    def __init__(self, cronwise, *arguments):
        self._cronwise, path = cronwise, cronwise.scratch / "serve.log"
        with path.open("wb") as log:
            streams = {"stdout": log, "stderr": subprocess.STDOUT}
            self.process = cronwise.start(
                "serve", "--port", "0", *arguments, kind=Daemon, **streams
            )
        self.process.log_path = path
        self.process.wait_to_say("Serving")
        self.url = re.search(r"http://\S+", self.process.log)[0]

    def token(self, name="boss", role="admin"):
        return self._cronwise("token", "create", name, "--role", role).stdout.strip()

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=20, trust_env=False
        )


class WebRig(Rig):
    """The server reads the real clock, so the rig's starts a day behind it."""

    def __init__(self, folder, start=None):
        super().__init__(folder, start or format_instant(int(time.time() - 86_400) * 1000))
        self.site = Site(self.home, self.config, frozenset(["cron.example"]))
        self.site.open = self._open_for_a_request
        self.app = create_app(self.site)

    def _open_for_a_request(self):
        return Workspace(self.home, self.config, self.open_store(busy_timeout=10))

    def token(self, role, group=None):
        return create_token(self.space, f"{role}-{group or 'all'}", role, group)[1]

    def client(self, token=None, url="http://localhost"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return TestClient(self.app, url, headers=headers, follow_redirects=False)

    def browser(self, token):
        """Logged in, with the `csrf` that its forms would carry."""
        client = self.client()
        assert client.post("/login", data={"token": token}).status_code == 303
        client.csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
        return client

    def routes(self):
        """Each as its method and path."""
        found = iter_route_contexts(self.app.routes)
        return sorted((m, route.path) for route in found for m in route.methods if m != "HEAD")
