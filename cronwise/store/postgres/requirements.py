"""What cronwise needs of a server, checked before anything is written to it."""

from contextlib import closing

from cronwise.core.errors import Problem
from cronwise.store.postgres.address import Options
from cronwise.store.postgres.deadlines import WatchedConnection

_OLDEST_VERSION = 14


def backend_pid(connection: WatchedConnection) -> int:
    """That of the server's process. Behind a pool, the one that libpq was told is made up."""
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])


def unmet_requirement(connection: WatchedConnection, options: Options, pid: int) -> Problem | None:
    info = connection.info
    if (version := info.server_version // 10_000) < _OLDEST_VERSION:
        message = f"it is on PostgreSQL {version}, and cronwise needs {_OLDEST_VERSION} or later."
        return Problem(message, "Upgrade the server.")
    if (encoding := info.parameter_status("server_encoding")) != "UTF8":
        return Problem(
            f"its encoding is {encoding}, and cronwise needs UTF-8.",
            "Make another with `createdb --encoding UTF8 --template template0`.",
        )
    if pid != info.backend_pid and _shares_backends(connection, options, pid):
        return Problem(
            "it is behind a pool in transaction mode, through which locks and notices get lost.",
            "Connect directly, or through a pool in session mode.",
        )
    return None


def _shares_backends(connection: WatchedConnection, options: Options, pid: int) -> bool:
    """In session mode, each open connection has one process of the server to itself."""
    if backend_pid(connection) != pid:
        return True
    with closing(WatchedConnection.open(options)) as other:
        return backend_pid(other) == pid or backend_pid(connection) != pid
