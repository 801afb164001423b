"""Sending alerts through Apprise and as pings. Errors never show a URL's credentials."""

import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from cronwise.core.errors import CronwiseError
from cronwise.core.model.alerts import RUN_FAILURES, Alert, Kind
from cronwise.core.text import printable
from cronwise.core.urls import without_credentials

NO_APPRISE = "an alert to a URL needs the extra `notify`, as in: pipx inject cronwise apprise"

_PING_TIMEOUT = 10.0
_WEBHOOK_SCHEMES = {"http": "json", "https": "jsons"}
_NOTIFY_TYPES = {
    Kind.RECOVERED: "success",
    Kind.MISSED: "warning",
    Kind.TEST: "info",
    Kind.REMINDER: "info",
}


class Undelivered(CronwiseError):
    def __init__(self, cause: object, url: str) -> None:
        super().__init__(printable(without_credentials(str(cause), url))[:250])


class _LastWarning(logging.Handler):
    """Captures the cause of a failure from Apprise's log, since it returns only True or False."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.latest = record.getMessage().rstrip(".")


def has_apprise() -> bool:
    return find_spec("apprise") is not None


def why_unusable(url: str) -> str | None:
    """Why Apprise cannot use this URL, or None if it can. Nothing is sent."""
    try:
        _apprise_for(url, _LastWarning())
    except Undelivered as error:
        return str(error)
    return None


def notify(url: str, alert: Alert) -> None:
    kind = _NOTIFY_TYPES.get(Kind(alert.kind), "failure")
    send_message(url, alert.title(os.uname().nodename), alert.body, kind)


def send_message(url: str, title: str, body: Callable[[int], str], kind: str) -> None:
    """`body` is told how long it may be. `kind` is one of Apprise's types, such as `warning`."""
    warnings = _LastWarning()
    sender = _apprise_for(url, warnings)
    # Some services refuse what is too long, and count the title and their own escapes too.
    max_body = min(target.body_maxlen for target in sender) * 9 // 10 - len(title)
    sent = sender.notify(
        title=title,
        body=body(max(1, max_body)),
        body_format="text",  # Or a target that takes HTML would read a job's output as markup.
        notify_type=kind,
    )
    if not sent:
        raise Undelivered(warnings.latest or "the target did not take it", url)


def _apprise_for(url: str, warnings: _LastWarning) -> Any:
    if not has_apprise():
        raise Undelivered(NO_APPRISE, "")
    import apprise

    logger = logging.getLogger("apprise")
    logger.handlers, logger.propagate = [warnings], False
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="cronwise", app_desc="cronwise"))
    if not sender.add([url]):  # In a list, or it would be split at commas and spaces.
        raise Undelivered(_why_unknown(url), url)
    return sender


def _why_unknown(url: str) -> str:
    scheme = url.partition("://")[0].lower()
    if scheme in _WEBHOOK_SCHEMES:  # Apprise takes these only for the services that it knows.
        better = _WEBHOOK_SCHEMES[scheme]
        return f"to post alerts to a webhook, write {better}:// in place of {scheme}://"
    return "Apprise does not know this kind of URL, or a part of it is missing"


def ping(url: str, alert: Alert) -> None:
    """Ping as Healthchecks expects: `URL/start`, then `URL` or `URL/fail` with the log."""
    from http.client import HTTPException
    from urllib.request import urlopen

    from cronwise.host.download import request_for

    suffix = "/start" if alert.kind == Kind.STARTED else "/fail" * (alert.kind in RUN_FAILURES)
    body = b"" if alert.kind == Kind.STARTED else alert.body().encode(errors="replace")
    try:
        request = request_for(url, body, suffix)
        request.add_header("Content-Type", "text/plain; charset=utf-8")
        urlopen(request, timeout=_PING_TIMEOUT).close()
    except (OSError, HTTPException, ValueError) as error:
        raise Undelivered(error, url) from None
