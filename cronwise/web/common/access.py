"""Authentication and authorisation. A route gets a workspace only by requiring a right."""

import hmac
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request

from cronwise.core.errors import Forbidden
from cronwise.core.model.tokens import Right, Token
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import digest, find_login, find_token, installation_id

LOGIN, FEED = "/login", "/calendar.ics"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class Principal(NamedTuple):
    token: Token
    login: str | None = None  # The cookie's secret, if the request used a browser login.

    @property
    def csrf(self) -> str:
        return digest(f"csrf {self.login}") if self.login else ""

    def accepts(self, csrf: object) -> bool:
        """Whether a form with this CSRF token is its own. Only a cookie needs that proof."""
        given = str(csrf).encode(errors="replace")
        return not self.login or hmac.compare_digest(given, self.csrf.encode())


def cookie_name(space: Workspace) -> str:
    """Cookies ignore ports, so two installations on one host would log each other out."""
    return f"cronwise-{installation_id(space)}"


def identify(request: Request, space: Workspace) -> Principal | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        token = find_token(space, secret)
        return token and Principal(token)
    if request.scope["path"] == FEED and "token" in request.query_params:
        # Calendar programs cannot send headers. URLs get logged and shared, so only a viewer's
        # token is accepted.
        token = find_token(space, request.query_params["token"])
        return Principal(token) if token and not token.may(Right.OPERATE) else None
    login = request.cookies.get(cookie_name(space), "")
    token = find_login(space, login)
    return token and Principal(token, login)


def principal_of(request: Request) -> Principal:
    principal: Principal = request.state.principal
    return principal


def _requiring(right: Right) -> Any:
    async def workspace(request: Request) -> Any:
        principal = principal_of(request)
        principal.token.require(right)
        if principal.login and request.method not in SAFE_METHODS:
            form = await request.form()
            if not principal.accepts(form.get("csrf", "")):
                raise Forbidden(
                    "the form is not from this login.", "Reload its page, and try again."
                )
        return request.state.space

    return Depends(workspace)


Reader = Annotated[Workspace, _requiring(Right.READ)]
Operator = Annotated[Workspace, _requiring(Right.OPERATE)]
Canceller = Annotated[Workspace, _requiring(Right.CANCEL)]
Definer = Annotated[Workspace, _requiring(Right.DEFINE)]
CurrentPrincipal = Annotated[Principal, Depends(principal_of)]
