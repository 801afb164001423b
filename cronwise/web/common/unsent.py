"""What was typed into a form whose login had expired, on its way back to that form.

It may hold secrets, so it is never in a URL, a cookie or a file. It travels in a hidden field of
the login page, and then waits in the server's memory for the new login alone.
"""

from collections.abc import Mapping
from contextlib import suppress
from threading import Lock
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request

from cronwise.core.model.tokens import Right
from cronwise.core.time.durations import MINUTE

KEPT_FOR, _MOST_KEPT = 10 * MINUTE, 20


class UnsentForm(NamedTuple):
    right: Right  # What its page needs.
    fields: dict[str, str]

    def encode(self) -> str:
        """As ASCII, which a hidden field passes on unchanged."""
        return urlencode(self.fields | {"keep_for": self.right.name})


def decode_unsent(request: Request, encoded: str) -> UnsentForm | None:
    """None unless the form asks to be kept, and a page of this site is known to have sent it."""
    fields = dict(parse_qsl(encoded, keep_blank_values=True))
    if _is_from_our_page(request):
        with suppress(KeyError):
            right = Right[fields.pop("keep_for")]
            return UnsentForm(right, text_fields(fields))
    return None


def text_fields(form: Mapping[str, object]) -> dict[str, str]:
    """Browsers end each line of a field with CR LF, which would break a shell's."""
    return {
        key: text.replace("\r\n", "\n")
        for key, text in form.items()
        if isinstance(text, str) and key not in ("csrf", "page_id")
    }


def _is_from_our_page(request: Request) -> bool:
    """The middleware has refused other origins, but lets a request pass that names none."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "origin" in request.headers


class UnsentForms:
    """By login and path. One stays after it is shown, since that page may be loaded twice."""

    def __init__(self) -> None:
        self._forms: dict[tuple[str, str], tuple[int, dict[str, str]]] = {}
        self._lock = Lock()

    def keep(self, login: str, path: str, fields: dict[str, str], now: int) -> None:
        with self._lock:
            self._forms.pop((login, path), None)
            self._forms[login, path] = now + KEPT_FOR, fields
            self._forms = dict(list(self._forms.items())[-_MOST_KEPT:])

    def find(self, login: str, path: str, now: int) -> dict[str, str] | None:
        with self._lock:
            self._forms = {key: kept for key, kept in self._forms.items() if kept[0] > now}
            return dict(kept[1]) if (kept := self._forms.get((login, path))) else None

    def forget(self, login: str, path: str) -> None:
        with self._lock:
            self._forms.pop((login, path), None)
