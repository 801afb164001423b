"""HTTP requests with limits on size and time. Errors never show a URL's credentials.

Each request is made by a forked process, which alone loads the client. Ending that process is what
limits the total time: a socket's timeout is per read, and does not cover looking up a name.
"""

import math
import signal
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import unquote_to_bytes

import cronwise
from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.core.urls import without_credentials
from cronwise.host.probe import NoAnswer, probe

if TYPE_CHECKING:
    import httpx2

Result = TypeVar("Result")

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_HEADER_ENCODING = "latin-1"  # It keeps whatever bytes a server puts in its ETag.
_MOST_REDIRECTS = 10


class RequestFailed(CronwiseError):
    pass


class Download(NamedTuple):
    data: bytes | None  # None if it has not changed.
    conditions: dict[str, str]  # The headers with which to ask next time.


def download(url: str, conditions: dict[str, str], largest: int, timeout: float) -> Download:
    """Fetch the URL if it has changed. `largest` limits its size after decompression."""
    return _in_time(partial(_download, url, conditions, largest), timeout)


def send(url: str, text: str | None, timeout: float) -> None:
    """POST the text, or make a GET if there is none. The answer's body is not read."""
    _in_time(partial(_send, url, text), timeout)


def _in_time(exchange: Callable[[], Result], timeout: float) -> Result:
    def with_alarm() -> Result:
        # If the parent is killed, nothing else would end this process.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(math.ceil(timeout) + 1)
        return exchange()

    try:
        return probe(with_alarm, timeout)
    except NoAnswer:
        raise RequestFailed(f"timed out after {timeout:g} seconds") from None


def _download(url: str, conditions: dict[str, str], largest: int) -> Download:
    with _answer("GET", url, conditions, None) as response:
        if response.status_code == 304 and conditions:
            return Download(None, conditions)
        _require_success(response)
        data = bytearray()
        for chunk in response.iter_bytes():  # It inflates 1 MiB at a time.
            data += chunk
            if len(data) > largest:
                raise ValueError(f"it is larger than the limit of {largest // 2**20} MiB")
        response.headers.encoding = _HEADER_ENCODING
        found = {ask: response.headers.get(told) for told, ask in _CONDITIONS.items()}
        return Download(bytes(data), {name: value for name, value in found.items() if value})


def _send(url: str, text: str | None) -> None:
    if text is None:
        answer = _answer("GET", url, {}, None)
    else:
        headers = {"Content-Type": "text/plain; charset=utf-8"}
        answer = _answer("POST", url, headers, text.encode(errors="replace"))
    with answer as response:
        _require_success(response)


def _require_success(response: "httpx2.Response") -> None:
    if not response.is_success:
        raise ValueError(f"HTTP Error {response.status_code}: {response.reason_phrase}")


@contextmanager
def _answer(
    method: str, url: str, headers: dict[str, str], body: bytes | None
) -> Iterator["httpx2.Response"]:
    """The answer after any redirects, with its body unread.

    The client would itself read each redirect's body, however large, so they are followed here.
    """
    import ssl

    import httpx2

    proxy = None
    try:
        request, certificates = _request(method, url, headers, body), ssl.create_default_context()
        for _ in range(_MOST_REDIRECTS + 1):
            proxy = _proxy_for(request.url)
            with httpx2.Client(
                verify=certificates,
                proxy=proxy,
                trust_env=False,
                timeout=None,
                event_hooks={"response": [_keep_method_through_301]},
            ) as client:
                response = client.send(request, stream=True)
                if response.next_request is None:
                    yield response
                    return
            request = response.next_request
        raise ValueError(f"it was redirected more than {_MOST_REDIRECTS} times")
    except (httpx2.HTTPError, httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
        cause = without_credentials(str(error) or type(error).__name__, url)
        raise RequestFailed(printable(without_credentials(cause, proxy or ""))[:250]) from None


def _keep_method_through_301(response: "httpx2.Response") -> None:
    """After a 301 the client would turn a POST into a GET, and drop its body."""
    if response.status_code == 301 and response.has_redirect_location:
        response.status_code = 308


def _request(
    method: str, url: str, headers: dict[str, str], body: bytes | None
) -> "httpx2.Request":
    """The URL's login becomes a header, which the client keeps only within the same origin."""
    import httpx2

    address = httpx2.URL(url)
    headers = headers | {
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        "User-Agent": f"cronwise/{cronwise.__version__}",
    }
    if address.userinfo:
        user, _, password = unquote_to_bytes(address.userinfo).partition(b":")
        headers["Authorization"] = f"Basic {b64encode(user + b':' + password).decode()}"
    return httpx2.Request(
        method,
        address.copy_with(userinfo=b""),
        headers=httpx2.Headers(headers, _HEADER_ENCODING),
        content=body,
    )


def _proxy_for(url: "httpx2.URL") -> str | None:
    """The client's own reading of the environment fails on any SOCKS proxy, even an unused one."""
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
