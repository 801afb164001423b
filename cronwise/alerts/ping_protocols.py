"""The request that reports a run's start or end to Healthchecks, or to Uptime Kuma."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from cronwise.core.model.alerts import Alert, Kind

_KUMA_PUSH_URL = re.compile(r"[^?#]*/api/push/[^/?#]+/?([?#].*)?")
_LONGEST_KUMA_MESSAGE = 250


class PingRequest(NamedTuple):
    url: str
    text: str | None  # The body of a POST. None makes it a GET.


def takes_starts(url: str) -> bool:
    """Uptime Kuma knows only up and down, so it would take a start for a success."""
    return not _KUMA_PUSH_URL.fullmatch(url)


def is_success(alert: Alert) -> bool:
    return alert.kind in (Kind.SUCCEEDED, Kind.RECOVERED)


def ping_request(url: str, alert: Alert) -> PingRequest | None:
    if takes_starts(url):
        return _for_healthchecks(url, alert)
    return None if alert.kind == Kind.STARTED else _for_kuma(url, alert)


def _for_healthchecks(url: str, alert: Alert) -> PingRequest:
    parts, is_start = urlsplit(url), alert.kind == Kind.STARTED
    if not is_success(alert):
        parts = parts._replace(path=parts.path.rstrip("/") + ("/start" if is_start else "/fail"))
    query = _with_fields(parts.query, {"rid": alert.rid} if alert.rid else {})
    return PingRequest(parts._replace(query=query).geturl(), "" if is_start else alert.body())


def _for_kuma(url: str, alert: Alert) -> PingRequest:
    """A GET, since version 1 takes nothing else. A success keeps the URL's own `msg`."""
    parts, fields = urlsplit(url), {"status": "up"}
    if not is_success(alert):
        fields = {"status": "down", "msg": (alert.reason or alert.kind)[:_LONGEST_KUMA_MESSAGE]}
    if alert.duration is not None:
        fields["ping"] = str(alert.duration)
    return PingRequest(parts._replace(query=_with_fields(parts.query, fields)).geturl(), None)


def _with_fields(query: str, fields: dict[str, str]) -> str:
    """The query's other fields stay exactly as they were written."""
    kept = [each for each in query.split("&") if each and each.partition("=")[0] not in fields]
    added = [f"{key}={quote(value, safe='', errors='replace')}" for key, value in fields.items()]
    return "&".join(kept + added)
