"""Everything that an operation needs: one installation's files, settings, store and clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from cronwise.core.audience import worded
from cronwise.core.errors import NotFound
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Run
from cronwise.core.names import normal_name
from cronwise.core.text import printable, quoted, suggestion
from cronwise.engine.deployment import Deployment, OneMachine
from cronwise.host import fifo
from cronwise.host.accounts import caller_name
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home
from cronwise.host.pause import pause
from cronwise.host.system_clock import system_zone, wall_clock
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.store import Store, open_store

_LONGEST_ID = 18
# Commands import these on first use. A process that may outlive an upgrade must not, since it
# would get the modules of the new release.
_IMPORTED_LATE = (
    *("core.schedule.on_calendar.matching", "core.schedule.rrule.describe"),
    *("core.schedule.rrule.dtstart", "engine.flows.deferred_work", "engine.flows.propagation"),
    *("core.schedule.cron.advice", "runner.journal", "runner.logs"),
)


class Workspace:
    def __init__(
        self,
        home: Home,
        config: Config,
        store: Store,
        clock: Callable[[], int] = wall_clock,
        system_zone: Callable[[], str] = system_zone,
    ) -> None:
        self.home, self.config, self.store = home, config, store
        self.clock, self.system_zone = clock, system_zone
        self.actor = caller_name()  # Whom events record for a change.
        # If set, only this group's jobs are visible. See `redaction.py`.
        self.group: str | None = None
        self.deployment: Deployment = OneMachine(home)
        if store.cluster:
            from cronwise.engine.many_machines import ManyMachines

            self.deployment = ManyMachines(store.cluster)
        store.follow_up = self._follow_up

    def _follow_up(self) -> None:
        from cronwise.engine.flows.follow_ups import follow_up

        follow_up(self.store, self.config, self.clock())

    @classmethod
    def open(
        cls,
        home: Home,
        busy_timeout: float = 10.0,
        config: Config | None = None,
        lazy: bool = False,
    ) -> "Workspace":
        """With `lazy`, which is for commands, modules are imported on first use."""
        config = config or load_config(home.config)
        home.create()
        store = open_store(home, busy_timeout)
        if not lazy:
            store.load_parts()
            for module in _IMPORTED_LATE:
                import_module(f"cronwise.{module}")
        return cls(home, config, store, lambda: wall_clock() + store.skew)

    def daemon(self) -> dict[str, Any] | None:
        return self.deployment.daemon(self.clock())

    def needs_inline_scheduler(self) -> bool:
        """Whether a command has to do a daemon's work itself. In a cluster it never does."""
        return self.deployment.is_local and self.daemon() is None

    @contextmanager
    def change(self) -> Iterator[int]:
        """Open a transaction for a user's change, and wake the daemon once it commits.

        It yields the time, read after the lock was acquired. A nested call joins the outer
        transaction. Work that the change deferred is done after the commit.
        """
        import_module("cronwise.engine.flows.follow_ups")  # Now, and not while holding the lock.
        began = time.monotonic()
        with self.store.transaction():
            yield self.clock()
        if not self.store.is_in_transaction:
            fifo.send(self.home.wake)
            if self.store.deferred.was_added:
                _give_way(began)
                self.finish_deferred_work()

    def in_steps(self, step: Callable[[int], bool]) -> None:
        """Do long work in short transactions, letting others have the lock in between.

        `step` gets the time, and returns whether there is more to do.
        """
        while True:
            with self.store.transaction():
                began = time.monotonic()
                has_more = step(self.clock())
            fifo.send(self.home.wake)
            if not has_more:
                return
            if not self.store.is_in_transaction:
                _give_way(began)

    def finish_deferred_work(self) -> None:
        from cronwise.engine.flows.deferred_work import take_step

        with suppress(StoreUnavailable):  # It stays stored, for a daemon or the next command.
            self.in_steps(lambda now: take_step(self.store, self.config, now))

    def sees(self, job_id: int) -> bool:
        return self.group is None or self.store.listing.group_of(job_id) == self.group

    def job(self, reference: str) -> Job:
        """The job with this name or id."""
        name = normal_name(printable(reference))
        if name.isdecimal():
            job = self.store.jobs.get(int(name)) if len(name) <= _LONGEST_ID else None
        else:
            job = self.store.jobs.named(name)
        if job is None or not self.sees(job.id):
            may_hint = self.group is None and not name.isdecimal()
            hint = suggestion(name, self.store.jobs.names_like(name)) if may_hint else None
            fix = hint or worded("See `cronwise list --all`.")
            raise NotFound(f"no job {quoted(reference)}.", fix)
        return job

    def zone_of(self, job: Job) -> str:
        """The zone of a job's slots, which is its flow's root's, even if it cannot be read."""
        from cronwise.engine.flows.graph import Graph

        return self.system_zone() if job.problem() else Graph(self.store).first_root(job).zone

    def jobs(self, references: list[str]) -> list[Job]:
        return list({job.id: job for job in map(self.job, references)}.values())

    def run(self, reference: str) -> Run:
        valid = reference.isdecimal() and len(reference) <= _LONGEST_ID
        run = self.store.history.get(int(reference)) if valid else None
        if run is None or not self.sees(run.job_id):
            raise NotFound(
                f"no run {quoted(reference)}.", worded("`cronwise runs` shows their ids.")
            )
        return run


def _give_way(locked_at: float) -> None:
    """Stay away from the lock until whoever waited for it has tried again.

    SQLite has no queue for its lock. A waiter sleeps between tries, for up to about half as long as
    it has waited so far, and for 100 ms at most.
    """
    pause(min((time.monotonic() - locked_at) / 2, 0.1) + 0.015)
