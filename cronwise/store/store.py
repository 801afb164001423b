"""One handle on everything that is stored."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cronwise.core.errors import BadInput
from cronwise.core.model.origin import Origin
from cronwise.core.time.clock_jumps import ClockHistory, Jump
from cronwise.host.home import Home
from cronwise.store.activity import Activity
from cronwise.store.alert_state import AlertStates
from cronwise.store.backfills import Backfills
from cronwise.store.backup import Backup
from cronwise.store.bookings import Bookings
from cronwise.store.breakers import Breakers
from cronwise.store.calendars import Calendars
from cronwise.store.changes import Changes
from cronwise.store.crontabs import Crontabs
from cronwise.store.db.database import Database
from cronwise.store.db.sqlite import Sqlite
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

if TYPE_CHECKING:
    from cronwise.store.postgres.cluster import Cluster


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


class Store:
    def __init__(self, db: Database, cluster: "Cluster | None" = None) -> None:
        self._db, self.cluster = db, cluster
        self._data_version: int | None = None
        self.is_in_transaction = False
        self.changes = Changes()
        self.follow_up: Callable[[], object] = self.changes.clear  # A workspace sets the real one.
        self.states = States(self._db, self.changes)
        self.jobs = Jobs(self._db, self.changes)
        self.job_batch = JobBatch(self._db, self.jobs, self.changes)
        self.queue = Queue(self._db, self.states, self.changes)
        self.stalls = Stalls(self._db)
        self.history = History(self._db, self.changes)
        self.activity = Activity(self._db)
        self.lanes = Lanes(self._db)
        self.flows = Flows(self._db, self.history, self.states, self.changes)
        self.links = Links(self._db)
        self.limits = Limits(self._db)
        self.backfills = Backfills(self._db)
        self.deferred = Deferred(self._db)
        self.bookings = Bookings(self._db)
        self.calendars = Calendars(self._db)
        self.reminders = Reminders(self._db)
        self.events = Events(self._db)
        self.crontabs = Crontabs(self._db)
        self.pruning = Pruning(self._db)
        self.done_jobs = DoneJobs(self._db)
        self.free_space = FreeSpace(self._db)
        self.waiting = Waiting(self._db)
        self.breakers = Breakers(self._db)
        self.standing = Standing(self._db)
        self.tasks = Tasks(self._db)
        self.alert_states = AlertStates(self._db)
        self.outbox = Outbox(self._db)
        self.statistics = Statistics(self._db)
        self.digest = Digest(self._db)
        self.backup = Backup(self._db)
        self.tokens = Tokens(self._db)
        self.listing = Listing(self._db, self.jobs, self.history, self.events)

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
