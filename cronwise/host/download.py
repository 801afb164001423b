"""Fetching a URL with limits on size and time, and only if it has changed."""

import time
from base64 import b64encode
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote_to_bytes, urlsplit
from urllib.request import Request, urlopen

import cronwise
from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.core.urls import without_credentials

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Download(NamedTuple):
    data: bytes | None  # None if it has not changed.
    conditions: dict[str, str]  # The headers with which to ask next time.


def request_for(url: str, body: bytes | None = None, suffix: str = "") -> Request:
    """Credentials in the URL become a header, which is not sent on after a redirect."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    path = parts.path.rstrip("/") + suffix if suffix else parts.path
    path, query = (quote(each, safe="%/:=&?+@,;") for each in (path, parts.query))
    request = Request(parts._replace(netloc=host, path=path, query=query).geturl(), body)
    request.add_header("User-Agent", f"cronwise/{cronwise.__version__}")
    if login:
        basic = f"Basic {b64encode(unquote_to_bytes(login)).decode()}"
        request.add_unredirected_header("Authorization", basic)
    return request


def download(url: str, conditions: dict[str, str], largest: int, timeout: float) -> Download:
    deadline, data = time.monotonic() + timeout, bytearray()
    try:
        request = request_for(url)
        for name, value in conditions.items():
            request.add_header(name, value)
        with urlopen(request, timeout=timeout) as response:
            while chunk := response.read1(65536):
                data += chunk
                if len(data) > largest:
                    raise ValueError(f"it is larger than the limit of {largest // 2**20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
            if response.length:
                raise ValueError("it was cut short")
            found = {
                request_header: response.headers[response_header]
                for response_header, request_header in _CONDITIONS.items()
            }
        return Download(bytes(data), {name: value for name, value in found.items() if value})
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code == 304 and conditions:
            return Download(None, conditions)
        cause = error.reason if type(error) is URLError else error
        raise CronwiseError(printable(without_credentials(str(cause), url))[:250]) from None
