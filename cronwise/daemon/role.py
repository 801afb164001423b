"""The wording and defaults in which a daemon and a worker differ."""

from typing import NamedTuple

from cronwise.core.model.nodes import DAEMON, WORKER
from cronwise.core.time.durations import SECOND


class Role(NamedTuple):
    name: str  # The kinds of the process's own events begin with it, as in `worker.waiting`.
    default_drain: int | None  # How long it waits for running jobs at a stop. None is no limit.
    outage_note: str  # Tells the user what happens to runs while the process cannot work.


DAEMON_ROLE = Role(DAEMON, 30 * SECOND, "Nothing is lost meanwhile.")
# A worker's runs are stopped soon after it exits, when their lease expires, so it waits for them.
WORKER_ROLE = Role(WORKER, None, "Runs go on within their lease.")
