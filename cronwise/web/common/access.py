"""Who is asking, and what they may do. A route gets its workspace only by naming a right."""

import hmac
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request

from cronwise.core.errors import Forbidden
from cronwise.core.model.tokens import Right, Token
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import digest, find_login, find_token, installation_id

LOGIN, FEED = "/login", "/calendar.ics"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class Visit(NamedTuple):
    token: Token
    login: str | None = None  # The cookie's secret, if that is how it came.

    @property
    def csrf(self) -> str:
        return digest(f"csrf {self.login}") if self.login else ""


def cookie_name(space: Workspace) -> str:
    """Cookies ignore ports, so two installations on one host would log each other out."""
    return f"cronwise-{installation_id(space)}"


def identify(request: Request, space: Workspace) -> Visit | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        token = find_token(space, secret)
        return token and Visit(token)
    if request.scope["path"] == FEED and "token" in request.query_params:
        # Calendar programs send no headers. URLs get logged and shared, so no stronger one will do.
        token = find_token(space, request.query_params["token"])
        return Visit(token) if token and not token.may(Right.OPERATE) else None
    login = request.cookies.get(cookie_name(space), "")
    token = find_login(space, login)
    return token and Visit(token, login)


def visit_of(request: Request) -> Visit:
    visit: Visit = request.state.visit
    return visit


def _needing(right: Right) -> Any:
    async def workspace(request: Request) -> Any:
        visit = visit_of(request)
        visit.token.require(right)
        if visit.login and request.method not in SAFE_METHODS:
            given = str((await request.form()).get("csrf", ""))
            if not hmac.compare_digest(given.encode(errors="replace"), visit.csrf.encode()):
                raise Forbidden(
                    "the form is not from this login.", "Reload its page, and try again."
                )
        return request.state.space

    return Depends(workspace)


Reader = Annotated[Workspace, _needing(Right.READ)]
Operator = Annotated[Workspace, _needing(Right.OPERATE)]
Canceller = Annotated[Workspace, _needing(Right.CANCEL)]
Definer = Annotated[Workspace, _needing(Right.DEFINE)]
Visitor = Annotated[Visit, Depends(visit_of)]
