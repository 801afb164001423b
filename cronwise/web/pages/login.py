"""Logging in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from cronwise.core.time.durations import SECOND
from cronwise.operations.access import tokens
from cronwise.web.common.access import LOGIN, CurrentPrincipal, Reader, cookie_name
from cronwise.web.common.rendering import render

routes = APIRouter()


def go_to(path: str) -> Response:
    """Redirect only within this site, since the path may come from a link."""
    is_ours = re.fullmatch(r"/(?![/\\])[^\x00-\x1f\\]*", path)
    return RedirectResponse(path if is_ours else "/", 303)


@routes.get(LOGIN)
def login_page(request: Request, next: str = "/") -> Response:
    return render(request, "login.html", next=next, is_refused=False)


@routes.post(LOGIN)
def log_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    space = request.state.space
    if (found := tokens.find_token(space, token)) is None:
        return render(request, "login.html", 403, next=next, is_refused=True)
    response = go_to(next)
    response.set_cookie(
        cookie_name(space),
        tokens.log_in(space, found),
        max_age=tokens.LOGIN_LASTS // SECOND,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="lax",
    )
    return response


@routes.post("/logout")
def log_out(space: Reader, principal: CurrentPrincipal) -> Response:
    tokens.log_out(space, principal.login or "")
    response = go_to(LOGIN)
    response.delete_cookie(cookie_name(space))
    return response
