"""The address that the web server listens on."""

import ipaddress
import re
import socket
from typing import NamedTuple

from cronwise.core.errors import BadInput, CronwiseError, Problem
from cronwise.core.text import quoted


class Address(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 8642
    names: tuple[str, ...] = ()  # Other host names of the server, such as a proxy's.

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def all_names(self) -> frozenset[str]:
        own = [] if self.is_loopback else [name := socket.gethostname().lower(), f"{name}.local"]
        return frozenset([self.host, *self.names, *own])

    def warning(self) -> Problem | None:
        if self.is_loopback:
            return None
        return Problem(
            f"it listens on {self.host}, not only on this machine, and tokens cross the network "
            "unencrypted.",
            "Put it behind a reverse proxy with TLS.",
        )


def host_name(flag: str, text: str) -> str:
    """The host name in `text`, which may be a pasted URL or `NAME:PORT`."""
    name = re.sub(r"^https?://|/$", "", text.strip().lower())
    if flag != "--host":
        name = re.sub(r"^([^:]+):\d+$", r"\1", name)
    name = name.strip("[]").removesuffix(".")
    if not re.fullmatch(r"\w[\w.-]*|[0-9a-f.]*:[0-9a-f.]*:[0-9a-f:.]*", name, re.ASCII):
        raise BadInput(f"{flag}: {quoted(text)} is not a host's name or address.")
    return name


def listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=512)
    except (OSError, UnicodeError, TypeError) as error:
        # create_server wraps the system's error in one that repeats the address.
        cause = getattr(error.__context__ or error, "strerror", None) or error
        raise CronwiseError(
            f"cannot listen on {address.host}, port {address.port}: {cause}.",
            "Give another --port or --host.",
        ) from error
    # asyncio sets this only on sockets that it creates. Without it, each response waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
