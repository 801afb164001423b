"""Logging in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from cronwise.core.errors import Forbidden
from cronwise.core.model.tokens import Token
from cronwise.core.time.durations import SECOND
from cronwise.operations.access import tokens
from cronwise.web.common.access import LOGIN, CurrentPrincipal, Principal, Reader, cookie_name
from cronwise.web.common.rendering import render
from cronwise.web.common.unsent import UnsentForm, UnsentForms, decode_unsent

routes = APIRouter()


def go_to(path: str) -> Response:
    """Redirect only within this site, since the path may come from a link."""
    is_ours = re.fullmatch(r"/(?![/\\])[^\x00-\x1f\\]*", path)
    return RedirectResponse(path if is_ours else "/", 303)


def ask_to_log_in(
    request: Request, status: int, next: str, unsent: UnsentForm | None = None, refusal: str = ""
) -> Response:
    values = {"next": next, "unsent": unsent and unsent.encode(), "refusal": refusal}
    return render(request, "login.html", status, **values)


def back_to_form(request: Request, principal: Principal, path: str, unsent: UnsentForm) -> Response:
    """Leads to the form, filled in. Nothing is acted on until the user sends it again."""
    if refusal := _refusal(principal.token, unsent):
        return ask_to_log_in(request, 403, path, unsent, refusal)
    now = request.state.space.clock()
    request.state.site.unsent.keep(principal.login, path, unsent.fields, now)
    return go_to(f"{path}?unsent=1")


def _refusal(token: Token, unsent: UnsentForm) -> str:
    try:
        token.require(unsent.right)
    except Forbidden as error:
        return error.message
    return ""


def _unsent_fields(
    request: Request, principal: CurrentPrincipal, unsent: bool = False
) -> dict[str, str] | None:
    forms: UnsentForms = request.state.site.unsent
    now = request.state.space.clock()
    return forms.find(principal.login or "", request.url.path, now) if unsent else None


# For the page of a form that has `form_guard(keep_for=...)`: what to fill it with, if anything.
UnsentFields = Annotated[dict[str, str] | None, Depends(_unsent_fields)]


@routes.get(LOGIN)
def login_page(request: Request, next: str = "/") -> Response:
    return ask_to_log_in(request, 200, next)


@routes.post(LOGIN)
def log_in(
    request: Request,
    token: Annotated[str, Form()] = "",
    next: Annotated[str, Form()] = "/",
    unsent: Annotated[str, Form()] = "",
) -> Response:
    space, form = request.state.space, decode_unsent(request, unsent)
    if (found := tokens.find_token(space, token)) is None:
        refusal = "that token is not known. It may have been revoked."
        return ask_to_log_in(request, 403, next, form, refusal)
    if form and (refusal := _refusal(found, form)):
        return ask_to_log_in(request, 403, next, form, refusal)
    login = tokens.log_in(space, found)
    response = back_to_form(request, Principal(found, login), next, form) if form else go_to(next)
    response.set_cookie(
        cookie_name(space),
        login,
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
