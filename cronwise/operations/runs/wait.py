"""Waiting for the runs that one request leads to, and running them if there is no daemon."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, Status
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs.transitions import stop_run
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.runs.inline import InlineScheduler
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.store import Store

POLL = 0.02
_DELIVERY_AFTER_INTERRUPT = 5.0  # Seconds.


class RunTracker:
    """The runs of one origin, at one slot or at all, with the flows that are nested in them."""

    def __init__(self, store: Store, first: list[Run], slot: int | None, job_ids: set[int]) -> None:
        """With no `job_ids`, every run of the origin counts."""
        self._store, self._slot, self._job_ids = store, slot, job_ids
        self._origin = first[0].origin if first else Origin("")
        self._from_id = min((run.id for run in first), default=store.history.next_id())
        self.runs: dict[int, Run] = {}  # The caller removes runs once it has shown them.

    @classmethod
    def of_run(cls, space: Workspace, first: Run) -> "RunTracker":
        store, root = space.store, space.store.jobs.get(first.root or 0)
        members = Graph(store).members(root.name) if root else []
        job_ids = {first.job_id, *(job.id for job in members)}
        others = store.flows.unfinished(first.origin, first.slot) if root else []
        return cls(store, [first, *others], first.slot, job_ids)

    @classmethod
    def of_backfill(cls, space: Workspace, backfill_id: int) -> "RunTracker":
        return cls(
            space.store, space.store.flows.unfinished_in(Origin.backfill(backfill_id)), None, set()
        )

    def refresh(self) -> None:
        """Reload the known runs, and then look for new ones.

        A run's successors are committed with its end, so in this order none can be missed.
        """
        history, known = self._store.history, self.unfinished
        gone = {run.id: run._replace(status=Status.LOST, finished_at=0) for run in known}
        self.runs |= gone | {run.id: run for run in history.these(gone)}
        while self._from_id < (next_id := history.next_id()):
            found = self._store.flows.under(self._origin, self._slot, self._from_id, next_id)
            self.runs |= {run.id: run for run in found if self._is_ours(run)}
            self._from_id = next_id

    def _is_ours(self, run: Run) -> bool:
        """Whether a run is in the tracked flow, since other flows share the schedule's origin."""
        origin, job_id = run.origin, run.job_id
        while origin != self._origin and (outer := origin.outer):
            origin, job_id = outer
        return not self._job_ids or job_id in self._job_ids

    @property
    def unfinished(self) -> list[Run]:
        return [run for run in self.runs.values() if run.finished_at is None]


def work_until_over(
    space: Workspace, tracker: RunTracker, interrupted: Callable[[], bool]
) -> Iterator[None]:
    """Yield after each poll, until every run has finished and its alerts have been tried."""
    with closing(InlineScheduler(space)) as inline:
        tracker.refresh()
        while tracker.unfinished:
            with suppress(StoreUnavailable):  # The journal keeps the results meanwhile.
                if interrupted():
                    _stop(space, [run for run in tracker.unfinished if not run.stop_cause])
                inline.work_for(tracker.unfinished)
            yield
            pause(POLL)
            tracker.refresh()
        yield
        # A run that was interrupted still has its end to ping.
        patient_until = time.monotonic() + (_DELIVERY_AFTER_INTERRUPT if interrupted() else 0)
        with suppress(StoreUnavailable):  # The outbox keeps them meanwhile.
            while inline.deliver() and (time.monotonic() < patient_until or not interrupted()):
                pause(POLL)


def _stop(space: Workspace, runs: list[Run]) -> None:
    if runs:
        with space.change() as now:
            for run in runs:
                stop_run(space.store, run.id, Cause(CauseKind.KILLED, space.actor), now)


def follow_runs(
    space: Workspace, first: Run, interrupted: Callable[[], bool]
) -> Iterator[bytes | Run | list[Run]]:
    """Yield each run as it starts, then its output, then the run as it ended.

    Concurrent runs are yielded one after the other. Each poll also yields all unfinished runs.
    """
    tracker, shown, log = RunTracker.of_run(space, first), None, None
    for _ in work_until_over(space, tracker, interrupted):
        while run := tracker.runs.get(shown or 0) or _next_to_show(tracker):
            if log is None or shown != run.id:
                shown, log = run.id, space.deployment.log_reader(run)
                if run.started_at is not None and not run.is_subflow:
                    yield run._replace(status=Status.RUNNING)
            yield from log.read(run.output_size)
            if run.finished_at is None:
                break
            yield tracker.runs.pop(run.id)
        yield tracker.unfinished


def _next_to_show(tracker: RunTracker) -> Run | None:
    """The next run to show. A `--flow` run is shown after the runs inside it."""
    begun = [run for run in tracker.runs.values() if run.status != Status.QUEUED]
    subflows = [run for run in begun if run.is_subflow]
    ended = [run for run in subflows if run.finished_at is not None]
    for subflow in reversed(ended):
        inner = subflow.origin.nested(subflow.job_id)
        if not any(run.origin.is_within(inner) for run in begun):
            return subflow
    return next((run for run in begun if run not in subflows), None)
