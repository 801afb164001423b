"""One handle on everything that is stored."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from cronwise.core.errors import BadInput
from cronwise.core.model.origin import Origin
from cronwise.core.time.clock_jumps import ClockHistory, Jump
from cronwise.host.home import Home
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database
from cronwise.store.db.sqlite import Sqlite

if TYPE_CHECKING:
    from cronwise.store.activity import Activity
    from cronwise.store.alert_state import AlertStates
    from cronwise.store.backfills import Backfills
    from cronwise.store.backup import Backup
    from cronwise.store.bookings import Bookings
    from cronwise.store.breakers import Breakers
    from cronwise.store.calendars import Calendars
    from cronwise.store.crontabs import Crontabs
    from cronwise.store.deferred import Deferred
    from cronwise.store.digest import Digest
    from cronwise.store.done_jobs import DoneJobs
    from cronwise.store.events import Events
    from cronwise.store.flows import Flows
    from cronwise.store.free_space import FreeSpace
    from cronwise.store.history import History
    from cronwise.store.job_batch import JobBatch
    from cronwise.store.jobs import Jobs
    from cronwise.store.lanes import Lanes
    from cronwise.store.limits import Limits
    from cronwise.store.links import Links
    from cronwise.store.listing import Listing
    from cronwise.store.outbox import Outbox
    from cronwise.store.postgres.cluster import Cluster
    from cronwise.store.pruning import Pruning
    from cronwise.store.queue import Queue
    from cronwise.store.reminders import Reminders
    from cronwise.store.stalls import Stalls
    from cronwise.store.standing import Standing
    from cronwise.store.states import States
    from cronwise.store.statistics import Statistics
    from cronwise.store.tasks import Tasks
    from cronwise.store.tokens import Tokens
    from cronwise.store.waiting import Waiting


def require_cluster_extra() -> None:
    if not all(map(find_spec, ("procrastinate", "psycopg"))):
        raise BadInput(
            "a cluster needs the extra `cluster`.",
            "Install it, as in: pipx inject cronwise procrastinate 'psycopg[binary]'",
        )


def open_store(home: Home, busy_timeout: float) -> "Store":
    if home.url is None:
        return Store(Sqlite(home.database, busy_timeout))
    require_cluster_extra()
    from cronwise.store.postgres.cluster import Cluster
    from cronwise.store.postgres.connection import Postgres

    connection = Postgres(home.url, busy_timeout)
    return Store(connection, Cluster(connection))


def _part(path: str, *needs: str) -> Any:
    """A part that is imported and made on first use, since a command uses few of them.

    Its class is given the database, and then the attributes of the store that `needs` names.
    """
    module, _, name = path.partition(":")

    def make(store: "Store") -> object:
        kind = getattr(import_module(f"cronwise.store.{module}"), name)
        return kind(store._db, *(getattr(store, each) for each in needs))

    return cached_property(make)


class Store:
    states: "States" = _part("states:States", "changes")
    jobs: "Jobs" = _part("jobs:Jobs", "changes")
    job_batch: "JobBatch" = _part("job_batch:JobBatch", "jobs", "changes")
    queue: "Queue" = _part("queue:Queue", "states", "changes")
    stalls: "Stalls" = _part("stalls:Stalls")
    history: "History" = _part("history:History", "changes")
    activity: "Activity" = _part("activity:Activity")
    lanes: "Lanes" = _part("lanes:Lanes")
    flows: "Flows" = _part("flows:Flows", "history", "states", "changes")
    links: "Links" = _part("links:Links")
    limits: "Limits" = _part("limits:Limits")
    backfills: "Backfills" = _part("backfills:Backfills")
    deferred: "Deferred" = _part("deferred:Deferred")
    bookings: "Bookings" = _part("bookings:Bookings")
    calendars: "Calendars" = _part("calendars:Calendars")
    reminders: "Reminders" = _part("reminders:Reminders")
    events: "Events" = _part("events:Events")
    crontabs: "Crontabs" = _part("crontabs:Crontabs")
    pruning: "Pruning" = _part("pruning:Pruning")
    done_jobs: "DoneJobs" = _part("done_jobs:DoneJobs")
    free_space: "FreeSpace" = _part("free_space:FreeSpace")
    waiting: "Waiting" = _part("waiting:Waiting")
    breakers: "Breakers" = _part("breakers:Breakers")
    standing: "Standing" = _part("standing:Standing")
    tasks: "Tasks" = _part("tasks:Tasks")
    alert_states: "AlertStates" = _part("alert_state:AlertStates")
    outbox: "Outbox" = _part("outbox:Outbox")
    statistics: "Statistics" = _part("statistics:Statistics")
    digest: "Digest" = _part("digest:Digest")
    backup: "Backup" = _part("backup:Backup")
    tokens: "Tokens" = _part("tokens:Tokens")
    listing: "Listing" = _part("listing:Listing", "jobs", "history", "events")

    def __init__(self, db: Database, cluster: "Cluster | None" = None) -> None:
        self._db, self.cluster = db, cluster
        self._data_version: int | None = None
        self.is_in_transaction = False
        self.changes = Changes()
        self.follow_up: Callable[[], object] = self.changes.clear  # A workspace sets the real one.

    def load_parts(self) -> None:
        for name in Store.__annotations__:
            getattr(self, name)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open a transaction, or join the current one. Changes are followed up before it ends."""
        is_outermost, self.is_in_transaction = not self.is_in_transaction, True
        try:
            with self._db.transaction() if is_outermost else nullcontext():
                yield
                if self.changes:
                    self.follow_up()
        finally:
            if is_outermost:
                self.is_in_transaction = False
                self.changes.clear()

    @contextmanager
    def repeatable_transaction(self) -> Iterator[None]:
        """A transaction that does not wait for the disk, for work that can be done again."""
        with self._db.without_syncing(), self.transaction():
            yield

    @cached_property
    def instance(self) -> str:
        """A random id for this database, so that run keys from two databases never collide."""
        return str(self._db.value("SELECT value FROM meta WHERE key = 'instance'"))

    def changed_elsewhere(self) -> bool:
        """Whether another connection has committed since this was last asked."""
        known, self._data_version = self._data_version, self._db.look_for_commits()
        return known != self._data_version

    @property
    def stamp(self) -> object:
        return self._db.stamp

    @property
    def skew(self) -> int:
        return self._db.skew

    def clock(self, now: int) -> ClockHistory:
        stored = self._db.value("SELECT value FROM meta WHERE key = 'clock'")
        if stored is None:
            # No daemon has run yet, so the first reading on record is that of the first `add`.
            first = self._db.value("SELECT created_at FROM jobs ORDER BY id LIMIT 1")
            return ClockHistory(first if isinstance(first, int) else now)
        seen, jumps, corrections = json.loads(stored)
        return ClockHistory(seen, tuple(Jump(*each) for each in jumps), corrections)

    def schedule_origin(self, now: int) -> Origin:
        return Origin.schedule(self.clock(now).corrections)

    def save_clock(self, clock: ClockHistory) -> None:
        self._db.put("meta", "key, value", "clock", json.dumps(clock))

    def planned_under(self) -> str | None:
        """The stamp of the time zone database that every job's due time was worked out with."""
        stamp: str | None = self._db.value("SELECT value FROM meta WHERE key = 'zones'")
        return stamp

    def save_planned_under(self, stamp: str) -> None:
        self._db.put("meta", "key, value", "zones", stamp)

    def check_integrity(self, largest: int) -> None:
        self._db.check_integrity(largest)

    def close(self) -> None:
        self._db.close()
