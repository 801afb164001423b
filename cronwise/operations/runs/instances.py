"""A flow's instances: what became of each of its jobs at one slot, and how to go on from there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.model.graph import EDGES, IN_FLOW, Link, in_flow_order, is_met, reachable
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import FAILURES, Run, Status, Trigger
from cronwise.core.options.kinds import Context
from cronwise.core.options.period import ALL_TIME, Period, read_at
from cronwise.core.text import listed
from cronwise.core.time.instants import format_instant
from cronwise.engine.flows.graph import (
    Graph,
    flow_never_began,
    is_skipped_by_edge,
    never_ran,
    result_among,
)
from cronwise.engine.workspace import Workspace
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.manual_runs import request_run

_ROWS_FOR_EACH_SLOT = 10  # Besides one for each root, in case it was run again.
_SLOTS_SEARCHED = 20  # For one that was not skipped because of an overlap.


class FlowStatus(StrEnum):
    """An instance has the first of these that applies."""

    RUNNING = "running"
    QUEUED = "queued"
    FAILED = "failed"
    UNFINISHED = "unfinished"  # A job was run again, but the jobs after it are still skipped.
    CANCELLED = "cancelled"
    MISSED = "missed"
    SKIPPED = "skipped"
    SUCCEEDED = "succeeded"


class Resume(NamedTuple):
    """Where an instance goes on: after one of its runs or, if there is none, anew at a job."""

    job: str
    slot: int
    run_id: int | None
    other_failures: Sequence[int] = ()

    @property
    def command(self) -> str:
        if self.run_id:
            return f"retry {self.run_id} --downstream"
        return f"run {self.job} --at {format_instant(self.slot)} --downstream"

    @property
    def advice(self) -> str:
        others = [f"run {each}" for each in self.other_failures]
        rest = f", with the same for {listed(others)}" if others else ""
        return f"`cronwise {self.command}` resumes it{rest}"


class Instance(NamedTuple):
    slot: int
    runs: dict[str, Run]  # The result of each job that has one, in the flow's order.
    awaited: set[str]  # The jobs that it has yet to reach.
    status: FlowStatus
    failure: Run | None
    resume: Resume | None


class Instances:
    """Those of one job's flow. It sees every group's jobs, so redact what you show of it.

    A slot can be run more than once, by a backfill or `run --at`. Its instance is then the latest
    of those, with the earlier results of the jobs that this one left out.
    """

    def __init__(self, space: Workspace, job: Job, graph: Graph | None = None) -> None:
        self._space, self._graph = space, graph or Graph(space.store)
        self._edges_to: dict[str, list[Link]] = defaultdict(list)
        links: set[Link] = set()

        def neighbours(name: str) -> Iterator[str]:
            for link in self._links_of(name):
                other = self._graph.job(link.job)
                if other and (other.state in LIVE or other.id == job.id):
                    links.add(link)
                    yield from link.in_order

        names = in_flow_order(set(reachable([job.name], neighbours)), list(links))
        self.jobs = list(filter(None, map(self._graph.job, names)))
        for link in (link for link in links if link.tie in EDGES):
            self._edges_to[link.job].append(link)
        timed = (each for each in self.jobs if not each.problem() and each.spec.timed)
        self.zone = space.zone_of(next(timed, self.jobs[0]))

    def _links_of(self, name: str) -> list[Link]:
        job = self._graph.job(name)
        own = job.spec.links() if job and self._graph.is_readable(name) else []
        named = [Link(name, tie, target) for tie, target in own if tie in IN_FLOW]
        return named + self._space.store.links.to(name, IN_FLOW)

    def newest(self, count: int, before: int | None = None) -> list[Instance]:
        """The newest first."""
        beginnings = self._beginnings(ALL_TIME if before is None else Period(0, before - 1), count)
        return self._instances(dict(list(beginnings.items())[:count]))

    def current(self) -> Instance | None:
        """That of the newest slot, unless it was skipped because the one before still ran."""
        beginnings = self._beginnings(ALL_TIME, _SLOTS_SEARCHED)
        for slot, rows in beginnings.items():
            if any(row.cause_word != "overlap" for row in rows):
                return self._instances({slot: rows})[0]
        return next(iter(self.newest(1)), None)

    def at(self, time: str, zone: str | None = None) -> Instance | None:
        """That of the first slot in this day, minute or second, which is the one `why` takes."""
        period = read_at(time, Context(self._space.clock(), zone or self.zone))
        rows = self._first_rows(period, -1)
        found = [(slot, row) for row in rows for slot in self._slots(row, period, 1, oldest=True)]
        if not found:
            return None
        slot, _ = min(found, key=lambda each: (is_for_now(each[1]), each[0]))
        return self.of_slot(slot)

    def of_slot(self, slot: int) -> Instance:
        return self._instances({slot: self._beginnings(Period(slot, slot), 1).get(slot, [])})[0]

    def of_run(self, run: Run) -> Instance:
        """Only what has the run's origin, whatever was run for its slot before or since."""
        slot, origin = run.last_slot, run.origin.outermost
        rows = [row for row in self._rows(slot, slot) if row.origin.outermost == origin]
        return self._instance(slot, [rows], preferred=run.origin)

    def _beginnings(self, period: Period, count: int) -> dict[int, list[Run]]:
        """The rows that began an instance, for at least the newest `count` slots."""
        roots, found = len(self.jobs) - len(self._edges_to), defaultdict(list)
        for row in self._first_rows(period, (count + 1) * (roots + _ROWS_FOR_EACH_SLOT)):
            for slot in self._slots(row, period, count):
                found[slot].append(row)
        return dict(sorted(found.items(), reverse=True))

    def _first_rows(self, period: Period, limit: int) -> list[Run]:
        """A plain `run` of one step would hide the others, so it counts only as a last resort."""
        ids = [job.id for job in self.jobs]
        select = partial(self._space.store.history.beginning_flows, ids, period, limit)
        return select(alone_too=len(ids) == 1) or select(alone_too=True)

    def _slots(self, row: Run, period: Period, count: int, oldest: bool = False) -> list[int]:
        """Some of a row's slots in the period. It stores only its first and its last."""
        if _was_refused(row):
            return []
        slots = {row.slot, row.last_slot}
        job = self._graph.job(row.job) if row.slots > 2 else None
        then = job and self._space.store.jobs.as_of(job, row.revision)
        if then and not then.problem() and then.timetable().after(row.slot - 1) == row.slot:
            pick = then.timetable().oldest if oldest else then.timetable().newest
            first, last = max(row.slot, period.first), min(row.last_slot, period.last)
            slots.update(pick(count, first - 1, last))
        return list(filter(period.holds, slots))

    def _rows(self, first: int, last: int) -> list[Run]:
        history = self._space.store.history
        return [row for job in self.jobs for row in history.touching(job.id, first, last)]

    def _instances(self, beginnings: dict[int, list[Run]]) -> list[Instance]:
        rows = self._rows(min(beginnings), max(beginnings)) if beginnings else []
        single, ranges = defaultdict(list), [row for row in rows if row.slot < row.last_slot]
        for row in rows:
            if row.slot == row.last_slot and not _was_refused(row):
                single[row.slot].append(row)
        instances = []
        for slot, began in beginnings.items():
            # A range holds only its own schedule's slots, not every time between its ends.
            origins, by_origin = {row.origin for row in began}, defaultdict(list)
            within = (r for r in ranges if r.origin in origins and r.slot <= slot <= r.last_slot)
            for row in (*single[slot], *within):
                by_origin[row.origin.outermost].append(row)
            instances.append(self._instance(slot, sorted(by_origin.values(), key=_precedence)))
        return instances

    def _instance(
        self, slot: int, by_origin: list[list[Run]], preferred: Origin | None = None
    ) -> Instance:
        """Each job's result comes from the first origin that has reached it, or still will."""
        found: dict[str, Run] = {}
        awaited: set[str] = set()
        for rows in by_origin:
            results = _results(rows, preferred)
            found |= {
                job: run for job, run in results.items() if job not in found and job not in awaited
            }
            awaited |= self._still_to_come(results) - found.keys()
        runs = {job.name: found[job.name] for job in self.jobs if job.name in found}
        failures = [run for run in runs.values() if run.status in FAILURES]
        failure = failures[0] if failures else None
        resume = _after_failures(slot, failures) if failures else self._left_undone(slot, runs)
        status = _status(list(runs.values()), is_left_undone=resume is not None)
        is_over = status not in (FlowStatus.RUNNING, FlowStatus.QUEUED)
        return Instance(slot, runs, awaited, status, failure, resume if is_over else None)

    def _still_to_come(self, results: dict[str, Run]) -> set[str]:
        def later(name: str) -> list[str]:
            return [job.name for job, _ in self._graph.downstream(name) if job.name not in results]

        starts = [job for job, run in results.items() if run.finished_at is None and run.root]
        return {*reachable(starts, later)} - {*starts}

    def _left_undone(self, slot: int, runs: dict[str, Run]) -> Resume | None:
        """Finds a job that is skipped although its upstreams now have the results that it needs."""
        for run in runs.values():
            if not is_skipped_by_edge(run):
                continue
            upstreams = [(link.tie, runs.get(link.target)) for link in self._edges_to[run.job]]
            met = [up for tie, up in upstreams if up and _has_met(tie, up)]
            # It was skipped without knowing these results.
            unseen = [up for up in met if up.id > run.id or up.origin != run.origin]
            if unseen and len(met) == len(upstreams):
                if unseen[0].origin == run.origin:
                    return Resume(unseen[0].job, slot, unseen[0].id)
                return Resume(run.job, slot, None)
        return None


def _after_failures(slot: int, failures: list[Run]) -> Resume:
    """A nested flow's failures go on as part of the run that holds them."""
    first, *others = failures
    own = [run for run in others if not run.origin.outer]
    ids = [run.id for run in own if run.job_id != first.origin.outermost_job_id]
    return Resume(first.job, slot, first.id, ids)


def resume_instance(space: Workspace, instance: Instance) -> Run:
    """Runs what failed or was left skipped, and nothing that succeeded."""
    if (resume := instance.resume) is None:
        raise CronwiseError(f"the flow is {instance.status}, so there is nothing to resume.")
    if not resume.run_id:
        return request_run(space, resume.job, downstream=True, at=format_instant(resume.slot))
    with space.change():
        first = retry_run(space, str(resume.run_id), downstream=True)
        for run in space.store.history.these(resume.other_failures):
            if _can_be_retried(space, run):
                retry_run(space, str(run.id), downstream=True)
    return first


def _can_be_retried(space: Workspace, run: Run) -> bool:
    last = space.store.history.attempts(run)[-1]
    is_over = last.finished_at is not None and last.status != Status.SUCCEEDED
    return is_over and can_run(space.job(str(run.job_id)))


def can_run(job: Job) -> bool:
    return job.state != State.CANCELLED and not job.problem()


def is_for_now(row: Run) -> bool:
    return row.trigger == Trigger.MANUAL and not row.origin.names_slot


def _was_refused(row: Run) -> bool:
    """A manual request that was never queued has no trace."""
    return row.trigger == Trigger.MANUAL and row.trace is None


def _has_met(edge: str, upstream: Run) -> bool:
    has_ended = upstream.finished_at is not None and not flow_never_began(upstream)
    return has_ended and is_met(edge, upstream.status)


def _precedence(rows: list[Run]) -> tuple[bool, int]:
    """The origin that was last active comes first, unless nothing of it ran or will."""
    came_to_nothing = all(row.finished_at is not None and never_ran(row) for row in rows)
    return came_to_nothing, -max(row.id for row in rows)


def _results(rows: list[Run], preferred: Origin | None) -> dict[str, Run]:
    """By job. One that ran both by itself and within a `--flow` run is shown by itself."""
    attempts: dict[str, list[Run]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.origin != preferred, row.origin, -row.attempt)):
        if not attempts[row.job] or attempts[row.job][0].origin == row.origin:
            attempts[row.job].append(row)
    return {job: result_among(each) for job, each in attempts.items()}


def _status(runs: list[Run], is_left_undone: bool) -> FlowStatus:
    """A job that was skipped for an unmet dependency does not count against its flow."""
    statuses = {run.status for run in runs if not is_skipped_by_edge(run)}
    if any(run.finished_at is None for run in runs):
        has_begun = any(run.started_at is not None for run in runs)
        return FlowStatus.RUNNING if has_begun else FlowStatus.QUEUED
    if not statuses.isdisjoint(FAILURES):
        return FlowStatus.FAILED
    if is_left_undone:
        return FlowStatus.UNFINISHED
    worst_first = (Status.CANCELLED, Status.MISSED, Status.SKIPPED, Status.SUCCEEDED)
    return FlowStatus(next((each for each in worst_first if each in statuses), Status.SKIPPED))
