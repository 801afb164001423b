"""The database's URL, as the options of a connection."""

from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from cronwise.core.errors import BadInput
from cronwise.core.urls import without_password

# These turn a network that drops packets into an error. The URL can override them.
_NETWORK_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 15_000,
}
_PER_HOST = ("host", "hostaddr", "port")

Options = dict[str, Any]


def read_url(url: str) -> Options:
    """Refuse a URL if libpq finds its password elsewhere than we do, as errors would show it."""
    with suppress(psycopg.Error, UnicodeError):
        whole, shown = map(conninfo_to_dict, (url, without_password(url)))
        if {key: value for key, value in whole.items() if "password" not in key} == shown:
            primary = {"target_session_attrs": "read-write"} if has_standbys(whole) else {}
            return _NETWORK_TIMEOUTS | primary | whole
    raise BadInput(
        "the database's URL cannot be read.",
        "Write it like postgresql://USER@HOST/NAME, with each of @ / ? % in a password as its %XX.",
    )


def has_standbys(options: Options) -> bool:
    return "," in str(options.get("host"))


def with_host_last(options: Options, host: str, port: int) -> Options:
    """A server that has stopped answering would cost each attempt a timeout if it came first."""
    lists = {key: str(options.get(key, "")).split(",") for key in _PER_HOST}
    hosts = lists["host"]
    ports = lists["port"] * (len(hosts) // len(lists["port"]))
    for index, (name, number) in enumerate(zip(hosts, ports, strict=False), 1):
        if name == host and number in ("", str(port)):
            rotated = {key: each[index:] + each[:index] for key, each in lists.items() if each[1:]}
            return options | {key: ",".join(each) for key, each in rotated.items()}
    return options
