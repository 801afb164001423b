"""Choosing the time zone of the pages. The choice is a cookie, so it belongs to one browser."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from cronwise.core.errors import BadInput
from cronwise.core.time.durations import DAY, SECOND
from cronwise.core.time.zones import LOCAL, zone_name, zone_names
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import BROWSER_ZONE, CHOSEN_ZONE, viewer_zone, zone_in_cookie
from cronwise.web.pages.login import go_to

_CHOICE_LASTS = 365 * DAY
_LONGEST_ZONE = 100

routes = APIRouter()


def _form(request: Request, typed: str, back: str, error: BadInput | None = None) -> Response:
    return render(
        request,
        "zone.html",
        422 if error else 200,
        typed=typed,
        back=back,
        error=error,
        zones=zone_names(),
        browser_zone=zone_in_cookie(request, BROWSER_ZONE),
        server_zone=request.state.space.system_zone(),
    )


@routes.get("/zone")
def zone_form(request: Request, space: Reader, back: str = "/") -> Response:
    return _form(request, viewer_zone(request), back)


@routes.post("/zone")
def choose_zone(
    request: Request,
    space: Reader,
    zone: Annotated[str, Form(max_length=_LONGEST_ZONE)] = "",
    back: Annotated[str, Form()] = "/",
) -> Response:
    """An empty zone takes the choice back, and `local` is the server's."""
    response = go_to(back)
    if not zone.strip():
        response.delete_cookie(CHOSEN_ZONE)
        return response
    try:
        name = zone_name(zone)
    except BadInput as error:
        return _form(request, zone, back, error)
    response.set_cookie(
        CHOSEN_ZONE,
        quote(space.system_zone() if name == LOCAL else name, safe=""),
        max_age=_CHOICE_LASTS // SECOND,
        httponly=True,
        samesite="lax",
    )
    return response
