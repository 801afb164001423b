"""Sending alerts through Apprise, to the desktop and as pings. Errors never show credentials."""

import logging
import os
import shlex
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from cronwise.alerts import desktop
from cronwise.alerts.ping_protocols import ping_request
from cronwise.core.errors import CronwiseError
from cronwise.core.model.alerts import Alert, Kind
from cronwise.core.text import listed, printable
from cronwise.core.urls import without_credentials

NO_APPRISE = "an alert to a URL needs the extra `notify`, as in: pipx inject cronwise apprise"

_PING_TIMEOUT = 10.0
_WEBHOOK_SCHEMES = {"http": "json", "https": "jsons"}
# Apprise names the packages that its other services need, but not these.
_DESKTOP_BINDINGS = {
    "NotifyDBus": "dbus-python",
    "NotifyGLib": "PyGObject",
    "NotifyGnome": "PyGObject",
}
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
    """Why alerts cannot go to this URL, or None if they can. Nothing is sent."""
    if _scheme(url) == desktop.SCHEME:
        return None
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
    if _scheme(url) == desktop.SCHEME:
        try:
            desktop.show(title, body(desktop.LONGEST_BODY), kind)
        except CronwiseError as error:
            raise Undelivered(error, "") from None
        return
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
        raise Undelivered(_why_refused(apprise, url), "")
    return sender


def _why_refused(apprise: Any, url: str) -> str:
    """It quotes nothing of the URL but its scheme."""
    scheme, services = _scheme(url), apprise.manager_plugins.NotificationManager()
    if scheme in _WEBHOOK_SCHEMES:  # Apprise takes these only for the services that it knows.
        better = _WEBHOOK_SCHEMES[scheme]
        return f"to post alerts to a webhook, write {better}:// in place of {scheme}://"
    if scheme not in services:
        return "Apprise does not know this kind of URL"
    service = services[scheme]
    if service.enabled:
        return f"a part of this {scheme}:// URL is missing or wrong"
    if bindings := _DESKTOP_BINDINGS.get(service.__name__):
        return (
            f"{scheme}:// needs the package {bindings}, which needs a compiler. "
            f"Write {desktop.SCHEME}:// instead, which needs nothing more"
        )
    needs = apprise.plugins.requirements(service)
    if packages := [each.replace(" ", "") for each in needs["packages_required"]]:
        install = shlex.join(["pipx", "inject", "cronwise", *packages])
        return f"{scheme}:// needs the package {listed(packages)}, as in: {install}"
    return f"{scheme}:// does not work on this system: {str(needs['details']).rstrip('.')}"


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def ping(url: str, alert: Alert) -> None:
    from cronwise.host.http_client import RequestFailed, send

    try:
        if request := ping_request(url, alert):
            send(request.url, request.text, _PING_TIMEOUT)
    except RequestFailed as error:
        raise Undelivered(error, "") from None
    except ValueError as error:
        raise Undelivered(error, url) from None
