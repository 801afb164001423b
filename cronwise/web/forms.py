"""Handles a form that a browser sends twice, or after its login has expired.

`parts.form_guard` gives a form the random id of the page that it is on. A route has acted if it
answers with a redirect, and the same form from the same page then only gets that redirect again.
"""

from contextlib import suppress

import anyio
from anyio.to_thread import run_sync
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cronwise.core.errors import CronwiseError
from cronwise.operations.access import submissions
from cronwise.operations.access.tokens import digest
from cronwise.web.common.access import LOGIN, principal_of
from cronwise.web.common.errors import error_response, wants_a_page
from cronwise.web.common.unsent import UnsentForm, decode_unsent
from cronwise.web.pages.login import ask_to_log_in, back_to_form

_PATIENCE, _POLL = 30.0, 0.05  # In seconds. Removing a job can wait ten for its runs to end.


class FormMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await self._act_once(request, send)
        except (CronwiseError, HTTPException) as error:
            await (await run_sync(error_response, request, error))(scope, receive, send)

    async def _act_once(self, request: Request, send: Send) -> None:
        scope, receive = request.scope, request.receive
        body = await request.body()
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        principal, path = principal_of(request), request.url.path
        async with request.form() as form:
            has_page_id, is_own = "page_id" in form, principal.accepts(form.get("csrf", ""))
        # The user may have logged in again in another tab. A route would only refuse the form.
        if not is_own and wants_a_page(request) and (unsent := await _unsent(request)):
            back = await run_sync(back_to_form, request, principal, path, unsent)
            await back(scope, receive_again, send)
            return
        if not has_page_id:
            await self._app(scope, receive_again, send)
            return
        key = "form " + digest(f"{request.url.path}?{request.url.query} {body!r}")
        if led_to := await _wait_for_claim(request, key):
            await RedirectResponse(led_to, 303)(scope, receive_again, send)
            return
        answer: list[Message] = []

        async def hold(message: Message) -> None:
            answer.append(message)

        try:
            await self._app(scope, receive_again, hold)
        finally:
            who = request.state.space, principal.token
            with suppress(CronwiseError):  # The user must still learn what the route did.
                await run_sync(submissions.settle, *who, key, _redirect_in(answer))
        if _redirect_in(answer):
            request.state.site.unsent.forget(principal.login, path)
        for message in answer:
            await send(message)


async def expired_form(scope: Scope, receive: Receive, send: Send) -> None:
    """Answers a form that comes without a valid login. No route sees it."""
    request = Request(scope, receive)
    answer: Response = RedirectResponse(LOGIN, 303)
    try:
        if unsent := await _unsent(request):
            answer = ask_to_log_in(request, 403, request.url.path, unsent)
    except HTTPException as error:
        answer = error_response(request, error)
    await answer(scope, receive, send)


async def _unsent(request: Request) -> UnsentForm | None:
    return decode_unsent(request, (await request.body()).decode(errors="replace"))


async def _wait_for_claim(request: Request, key: str) -> str | None:
    space, token = request.state.space, principal_of(request).token
    with anyio.move_on_after(_PATIENCE):
        while (found := await run_sync(submissions.claim, space, token, key)) is not None:
            if found != submissions.UNDER_WAY:
                return found
            await anyio.sleep(_POLL)
        return None
    raise CronwiseError(
        "this form has been sent before, and the result is not known.",
        "Look at Events before you try again from a fresh page.",
    )


def _redirect_in(answer: list[Message]) -> str | None:
    """A cookie is not stored, so a route that sets one is asked again."""
    if not answer or answer[0]["status"] != 303:
        return None
    headers = Headers(raw=answer[0]["headers"])
    return None if "set-cookie" in headers else headers["location"]
