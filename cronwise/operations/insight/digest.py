"""`report`: what went wrong in a period, what was unusual, and what was changed."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.events import Event
from cronwise.core.model.run import FAILURES, Run, Status
from cronwise.core.time.durations import MINUTE, SECOND, to_seconds
from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.health import Symptom, scheduler_health
from cronwise.operations.insight.reports import run_to_json
from cronwise.store.digest import Tally

_CHANGES = ("added", "changed", "renamed", "paused", "resumed", "cancelled", "removed")
_MOST_CHANGES = 1000
_LATE_AFTER = MINUTE
# A run is slow if it took this many times the median of the job's others, and this much longer.
_SLOW_FACTOR, _SLOW_MARGIN = 2, 5 * SECOND
_LEAST_COMPARED, _MOST_COMPARED = 3, 50
_MOST_UNFINISHED = 2000


class Trouble(NamedTuple):
    """The failed attempts, or the missed slots, of one job."""

    times: int
    last: Run
    has_recovered: bool

    def to_json(self) -> dict[str, Any]:
        counts = {"job": self.last.job, "count": self.times, "recovered": self.has_recovered}
        return counts | {"last": run_to_json(self.last)}


class Overdue(NamedTuple):
    job: str
    since: int
    kind: str  # `no_success` within its --expect-every, or `not_started` though it is due.


class Slow(NamedTuple):
    run: Run
    took: int  # So far, if it is still running.
    usual: int

    def to_json(self) -> dict[str, Any]:
        lengths = {"duration": to_seconds(self.took), "usual": to_seconds(self.usual)}
        return {"job": self.run.job, **lengths, "run": run_to_json(self.run)}


class Digest(NamedTuple):
    since: int
    until: int
    statuses: Counter[str]
    problems: list[Symptom]
    failed: list[Trouble]
    missed: list[Trouble]
    overdue: list[Overdue]
    slow: list[Slow]
    changed: list[Event]

    @property
    def is_all_well(self) -> bool:
        return not (self.problems or self.failed or self.missed or self.overdue)

    def to_json(self) -> dict[str, Any]:
        lists = ("problems", "failed", "missed", "slow", "changed")
        return {
            "since": format_instant(self.since),
            "until": format_instant(self.until),
            "statuses": self.statuses,
            **{name: [each.to_json() for each in getattr(self, name)] for name in lists},
            "overdue": [e._asdict() | {"since": format_instant(e.since)} for e in self.overdue],
        }


def make_digest(space: Workspace, since: int) -> Digest:
    now, tallies = space.clock(), space.store.digest.tallies(since)
    statuses: Counter[str] = Counter()
    for tally in tallies:
        statuses[tally.status] += tally.slots
    jobs = space.store.jobs.all(ended_too=False)
    return Digest(
        *(since, now, statuses, scheduler_health(space).symptoms),
        failed=_troubles(space, tallies, FAILURES),
        missed=_troubles(space, tallies, (Status.MISSED,)),
        overdue=[each for job in jobs for each in _overdue(space, job, now)],
        slow=sorted(_slow(space, tallies, since), key=lambda each: each.run.job),
        changed=space.store.events.of_kinds([f"job.{e}" for e in _CHANGES], since, _MOST_CHANGES),
    )


def _troubles(space: Workspace, tallies: list[Tally], statuses: tuple[str, ...]) -> list[Trouble]:
    successes = {each.job_id: each.newest for each in tallies if each.status == Status.SUCCEEDED}
    times: Counter[int] = Counter()
    newest: dict[int, int] = {}
    for each in (each for each in tallies if each.status in statuses):
        times[each.job_id] += each.slots
        newest[each.job_id] = max(newest.get(each.job_id, 0), each.newest)
    found = [
        Trouble(times[run.job_id], run, successes.get(run.job_id, 0) > run.id)
        for run in space.store.history.these(newest.values())
    ]
    return sorted(found, key=lambda each: (each.has_recovered, each.last.job))


def _overdue(space: Workspace, job: Job, now: int) -> Iterator[Overdue]:
    if job.state != State.ACTIVE:
        return
    if expected := job.option_if_set("expect_every"):
        since = space.store.alert_states.get(job.id).succeeded_at or job.created_at
        if now - since > expected:
            yield Overdue(job.name, since, "no_success")
            return
    if job.due_at and now - job.due_at > _LATE_AFTER:
        yield Overdue(job.name, job.due_at, "not_started")


def _slow(space: Workspace, tallies: list[Tally], since: int) -> Iterator[Slow]:
    store, now = space.store, space.clock()
    long = (e for e in tallies if e.status == Status.SUCCEEDED and (e.longest or 0) > _SLOW_MARGIN)
    ended = store.history.these(store.digest.longest_success(e.job_id, since) for e in long)
    running = [e for e in store.history.unfinished(_MOST_UNFINISHED) if e.status == Status.RUNNING]
    for run in (*ended, *running):
        took = now - (run.started_at or now) if run.duration is None else run.duration
        found = store.digest.durations(run.job_id, _MOST_COMPARED)
        others = [duration for run_id, duration in found if run_id != run.id]
        usual = round(median(others)) if len(others) >= _LEAST_COMPARED else None
        if usual is not None and took > max(usual * _SLOW_FACTOR, usual + _SLOW_MARGIN):
            yield Slow(run, took, usual)
