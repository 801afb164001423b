"""The time zone in which a browser's user reads and types times."""

from contextlib import suppress
from urllib.parse import unquote

from starlette.requests import Request

from cronwise.core.errors import BadInput
from cronwise.core.time.zones import LOCAL, zone_name

CHOSEN_ZONE = "cronwise-zone"  # The cookie that the page for choosing a zone sets.
BROWSER_ZONE = "cronwise-browser-zone"  # The cookie that the script sets.


def viewer_zone(request: Request) -> str:
    """The zone that the viewer chose, or else the browser's, or else the server's."""
    return (
        zone_in_cookie(request, CHOSEN_ZONE)
        or zone_in_cookie(request, BROWSER_ZONE)
        or request.state.space.system_zone()
    )


def zone_is_chosen(request: Request) -> bool:
    return zone_in_cookie(request, CHOSEN_ZONE) is not None


def zone_in_cookie(request: Request, cookie: str) -> str | None:
    """A browser may name a zone that the server's database lacks, which counts as none."""
    if name := unquote(request.cookies.get(cookie, "")):
        with suppress(BadInput):
            if (zone := zone_name(name)) != LOCAL:
                return zone
    return None
