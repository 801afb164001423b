"""Filling in the templates. Whatever goes into one is escaped, unless it is marked as markup."""

import re
import secrets
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from cronwise.core.model.tokens import Right
from cronwise.core.text import counted, printable
from cronwise.core.time import display
from cronwise.core.time.durations import rough_duration
from cronwise.core.time.instants import format_instant
from cronwise.operations.insight import browse, phrases
from cronwise.operations.insight.health import scheduler_health
from cronwise.web.common.assets import SCRIPT, STYLE
from cronwise.web.common.viewer import viewer_zone, zone_is_chosen


def visible(text: str) -> str:
    """Escape control characters, direction overrides and bytes that are not UTF-8."""
    return re.sub(r"[^\n\t]+", lambda part: printable(part[0]), text)


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _sentence(text: str) -> Markup:
    """Our messages begin in lower case, and put commands between backticks."""
    escaped = str(escape(visible(text[:1].upper() + text[1:])))
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))


_TEMPLATES = Environment(
    loader=PackageLoader("cronwise.web"),
    autoescape=True,
    finalize=_finalize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "sentence": _sentence,
    "iso": format_instant,
    "duration": rough_duration,
    "number": "{:,}".format,
}
_TEMPLATES.globals |= {
    "style": Markup(STYLE),
    "script": Markup(SCRIPT),
    "display": display,
    "phrases": phrases,
    "counted": counted,
    "Right": Right,
}


def _address(request: Request) -> str | None:
    """Where this page can be fetched again. The answer to a form cannot."""
    path, query = request.scope["raw_path"].decode("latin-1"), request.url.query
    return f"{path}?{query}".rstrip("?") if request.method == "GET" else None


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    principal = getattr(request.state, "principal", None)
    common = {"principal": principal, "path": request.scope["path"], "status": status}
    if principal:
        space = request.state.space
        common |= {"now": space.clock(), "zone": viewer_zone(request), "may": principal.token.may}
        common["page_id"] = secrets.token_hex(16)
        common["health"] = scheduler_health(space)
        common["has_jobs"] = partial(browse.has_jobs, space)
        common["zone_is_chosen"] = zone_is_chosen(request)
        common["address"] = _address(request)
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values), status)
