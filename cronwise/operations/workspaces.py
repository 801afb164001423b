"""Opening and closing the workspace that a command or an HTTP request acts on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from cronwise.background.settle import settle_without_daemon
from cronwise.core.errors import Problem
from cronwise.engine.workspace import Workspace
from cronwise.host.config import Config
from cronwise.host.home import Home
from cronwise.host.units import no_daemon
from cronwise.store.db.database import DiskFull, StoreRefused, StoreUnavailable

# Long enough for `run --wait` and similar commands to survive a restart of PostgreSQL.
_RECONNECT_SECONDS = 60


@contextmanager
def command_workspace(home: Home, config: Config) -> Iterator[Workspace]:
    try:
        space = Workspace.open(home, config=config, lazy=True)
    except DiskFull:
        from cronwise.host.spare_room import release_spare_room

        release_spare_room(home)  # This lets the user inspect and remove jobs on a full disk.
        space = Workspace.open(home, config=config, lazy=True)
    if space.store.cluster:
        space.store.cluster.connection.patience = _RECONNECT_SECONDS
    with closing(space.store):
        collect_results(space)
        yield space


def close_workspace(space: Workspace) -> None:
    space.store.close()


def collect_results(space: Workspace) -> None:
    """If no daemon is running, record the results of the runs that have ended."""
    if space.daemon() is None:
        settle_without_daemon(space)


def is_database_error(error: Exception) -> bool:
    return isinstance(error, StoreUnavailable | StoreRefused)


def daemon_warning(space: Workspace) -> Problem | None:
    return no_daemon(space.home) if space.daemon() is None else None
