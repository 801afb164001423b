"""Serving the application on a socket that is already open."""

import signal
import socket
from collections.abc import Callable

import uvicorn

from cronwise.web.app import create_app
from cronwise.web.common.site import Site

_SHUTDOWN_TIMEOUT = 5  # The seconds that requests get to finish at shutdown.


def serve(site: Site, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve until TERM or INT arrives."""
    config = uvicorn.Config(
        create_app(site),
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # A feed's URL holds a token, and changes are in the audit trail.
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT,
    )
    server = uvicorn.Server(config)
    site.is_stopping = lambda: server.should_exit
    # Once it has stopped, uvicorn raises the signal again, which would count as a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    on_ready()
    server.run([listener])
