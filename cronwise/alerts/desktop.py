"""Showing an alert on the desktop, through the notification service on the session's D-Bus."""

import html
import os
from typing import Any
from urllib.parse import quote

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable

SCHEME = "desktop"
LONGEST_BODY = 600

_SERVICE = "org.freedesktop.Notifications"
_PATH = "/org/freedesktop/Notifications"
_ICONS = {"failure": "dialog-error", "warning": "dialog-warning"}
_TIMEOUT = 10.0
_NEW, _DEFAULT_EXPIRY = 0, -1


def show(title: str, body: str, kind: str) -> None:
    from jeepney import DBusAddress, DBusErrorResponse, new_method_call
    from jeepney.io.blocking import open_dbus_connection
    from jeepney.wrappers import unwrap_msg

    service = DBusAddress(_PATH, _SERVICE, _SERVICE)
    body = "\n".join(map(printable, body.split("\n")))
    try:
        with open_dbus_connection(_session_bus(), auth_timeout=_TIMEOUT) as bus:

            def call(*method: object) -> Any:
                message = new_method_call(service, *method)
                return unwrap_msg(bus.send_and_get_reply(message, timeout=_TIMEOUT))[0]

            if "body-markup" in call("GetCapabilities"):  # A title is never read as markup.
                body = html.escape(body, quote=False)
            icon = _ICONS.get(kind, "dialog-information")
            text = printable(title), body
            call(
                "Notify", "susssasa{sv}i", ("cronwise", _NEW, icon, *text, [], {}, _DEFAULT_EXPIRY)
            )
    except DBusErrorResponse as error:
        raise CronwiseError(f"no desktop took the notification ({error.name})") from None
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it does not answer"
        raise CronwiseError(f"cannot reach the desktop session's bus: {cause}") from None


def _session_bus() -> str:
    if address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return f"unix:path={quote(runtime)}/bus"
    raise CronwiseError("there is no desktop session here: DBUS_SESSION_BUS_ADDRESS is not set")
