"""What every request passes before it is routed or its body read. A new route is so born closed."""

import logging
from contextlib import suppress
from urllib.parse import urlencode

from anyio.to_thread import run_sync
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cronwise.core.errors import CronwiseError
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.operations.workspaces import close_workspace, collect_results
from cronwise.web.common.access import LOGIN, SAFE_METHODS, identify
from cronwise.web.common.assets import CONTENT_POLICY
from cronwise.web.common.errors import error_response, is_for_a_browser
from cronwise.web.common.site import Site

_LARGEST_BODY = 2**20

_OPEN_PATHS = ("/healthz", LOGIN)
_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request, space = Request(scope), None
        try:
            try:
                self._check_sender(request)
                space = await run_sync(self._site.open)
                answer = await run_sync(self._admit, request, space)
            except HTTPException as error:
                answer = error_response(request, error)
            except CronwiseError as error:
                answer = error_response(request, _unavailable(error))
            with suppress(ClientDisconnect):
                await answer(scope, _limited(receive), send_with_headers)
        finally:
            if space:
                close_workspace(space)

    def _check_sender(self, request: Request) -> None:
        host = request.headers.get("host", "")
        if not self._site.answers_to(host):
            raise HTTPException(
                400, f"this server is not known as {quoted(host)}. Start it with --allow-host NAME."
            )
        if request.method not in SAFE_METHODS and not _is_from_our_own_page(request, host):
            raise HTTPException(403, "a page of another site cannot change anything here.")

    def _admit(self, request: Request, space: Workspace) -> ASGIApp:
        request.state.site, request.state.space = self._site, space
        if request.scope["path"] not in _OPEN_PATHS:
            visit = request.state.visit = identify(request, space)
            if visit is None:
                return _turned_away(request)
            collect_results(space)
            space.actor, space.group = visit.token.name, visit.token.group
        _check_size(int(request.headers.get("content-length", 0)))
        return self._app


def _check_size(size: int) -> None:
    if size > _LARGEST_BODY:
        raise HTTPException(413, "the request is larger than the limit of 1 MiB.")


def _limited(receive: Receive) -> Receive:
    """For a body that comes in chunks. FastAPI's own limit would not say what it is."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return counting


def _is_from_our_own_page(request: Request, host: str) -> bool:
    """Or from no browser at all. Over plain HTTP, browsers send only the second header."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2].lower() == host.lower()


def _turned_away(request: Request) -> ASGIApp:
    if is_for_a_browser(request) and "text/html" in request.headers.get("accept", ""):
        path, query = request.scope["raw_path"].decode("latin-1"), request.url.query
        is_worth_keeping = request.method == "GET" and path != "/"
        back = f"?{urlencode({'next': f'{path}?{query}'.rstrip('?')})}" if is_worth_keeping else ""
        return RedirectResponse(LOGIN + back, 303)
    raise HTTPException(
        401,
        "a valid token is needed, as `Authorization: Bearer TOKEN`. See `cronwise token --help`.",
        {"WWW-Authenticate": "Bearer"},
    )


def _unavailable(error: CronwiseError) -> HTTPException:
    """The cause names our files, and without the database no one can be told from a stranger."""
    logging.getLogger("cronwise").error("%s", error)
    return HTTPException(503, "the database cannot be used. The server's log says why.")
