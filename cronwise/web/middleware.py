"""Checks each request before it is routed or its body is read.

New routes therefore require authentication by default.
"""

import logging
from contextlib import ExitStack, suppress
from urllib.parse import urlencode

from anyio.to_thread import run_sync
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cronwise.core.audience import for_a_page
from cronwise.core.errors import CronwiseError
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.host.zone_database import ZoneWatch
from cronwise.operations.workspaces import close_workspace, collect_results
from cronwise.web.common.access import LOGIN, SAFE_METHODS, identify
from cronwise.web.common.assets import CONTENT_POLICY
from cronwise.web.common.errors import error_response, is_for_a_browser, wants_a_page
from cronwise.web.common.site import Site
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.forms import FormMiddleware, expired_form

_LARGEST_BODY = 2**20

_OPEN_PATHS = ("/healthz", LOGIN)
_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_zone_watch = ZoneWatch(interval=1.0)  # A job must not be planned by rules that are out of date.


class AuthMiddleware:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request, space, wording = Request(scope), None, ExitStack()
        try:
            try:
                self._check_host_and_origin(request)
                space = await run_sync(self._site.open)
                answer = await run_sync(self._authenticate, request, space)
                if is_for_a_browser(request):
                    wording.enter_context(for_a_page(viewer_zone(request)))
            except HTTPException as error:
                answer = error_response(request, error)
            except CronwiseError as error:
                answer = error_response(request, _unavailable(error))
            with suppress(ClientDisconnect):
                await answer(scope, _limited(receive), send_with_headers)
        finally:
            wording.close()
            if space:
                close_workspace(space)

    def _check_host_and_origin(self, request: Request) -> None:
        host = request.headers.get("host", "")
        if not self._site.accepts_host(host):
            raise HTTPException(
                400, f"this server is not known as {quoted(host)}. Start it with --allow-host NAME."
            )
        if request.method not in SAFE_METHODS and not _is_same_origin(request, host):
            raise HTTPException(403, "a page of another site cannot change anything here.")

    def _authenticate(self, request: Request, space: Workspace) -> ASGIApp:
        _zone_watch.check()
        request.state.site, request.state.space = self._site, space
        if request.scope["path"] not in _OPEN_PATHS:
            principal = request.state.principal = identify(request, space)
            if principal is None and request.method == "POST" and wants_a_page(request):
                return expired_form
            if principal is None:
                return _unauthenticated(request)
            collect_results(space)
            space.actor, space.group = principal.token.name, principal.token.group
        _check_size(int(request.headers.get("content-length", 0)))
        is_form = request.method == "POST" and is_for_a_browser(request)
        is_open = request.scope["path"] in _OPEN_PATHS
        return FormMiddleware(self._app) if is_form and not is_open else self._app


def _check_size(size: int) -> None:
    if size > _LARGEST_BODY:
        raise HTTPException(413, "the request is larger than the limit of 1 MiB.")


def _limited(receive: Receive) -> Receive:
    """Limit the size of a chunked body. FastAPI's own error would not state the limit."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return counting


def _is_same_origin(request: Request, host: str) -> bool:
    """A request from a program also passes. Over plain HTTP, browsers send only `Origin`."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2].lower() == host.lower()


def _unauthenticated(request: Request) -> ASGIApp:
    if wants_a_page(request):
        path, query = request.scope["raw_path"].decode("latin-1"), request.url.query
        should_return = request.method == "GET" and path != "/"
        back = f"?{urlencode({'next': f'{path}?{query}'.rstrip('?')})}" if should_return else ""
        return RedirectResponse(LOGIN + back, 303)
    raise HTTPException(
        401,
        "a valid token is needed, as `Authorization: Bearer TOKEN`. See `cronwise token --help`.",
        {"WWW-Authenticate": "Bearer"},
    )


def _unavailable(error: CronwiseError) -> HTTPException:
    """Only log the cause, since it names our files and the client cannot be authenticated."""
    logging.getLogger("cronwise").error("%s", error)
    return HTTPException(503, "the database cannot be used. The server's log says why.")
