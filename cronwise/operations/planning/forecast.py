"""Predicting when scheduled jobs and their downstream jobs will run, and for how long."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from statistics import median_high
from typing import NamedTuple

from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.model.graph import EDGES, IN_FLOW, TO_JOBS, LinkKind, reachable, split_edge
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import DAY, MINUTE
from cronwise.engine.flows.graph import Graph
from cronwise.store.store import Store

UNKNOWN_LENGTH = MINUTE


class Step(NamedTuple):
    job: Job
    offset: int  # From its flow's start.
    length: int | None  # None if the job has neither --duration nor a successful run.

    @property
    def span(self) -> int:
        return self.length or UNKNOWN_LENGTH


class Expected(NamedTuple):
    """A step, at each slot of a timetable that comes after `after`."""

    step: Step
    timetable: Timetable
    after: int
    flow: str  # The same for all steps that are one instance when they have the same slot.

    def start_of(self, slot: int) -> int:
        return self.timetable.due(slot) + self.step.offset

    def slot_range(self, start: int, end: int) -> tuple[int, int]:
        """The exclusive start and inclusive end of the slots whose runs start in this period."""
        after, up_to = (self._last_slot_before(at) for at in (start, end))
        return max(after, self.after), up_to

    def _last_slot_before(self, instant: int) -> int:
        bound = instant - self.step.offset - 1
        jittered = self.timetable.jitter and self.timetable.newest(
            1, bound - self.timetable.jitter, bound
        )
        return jittered[0] - 1 if jittered and self.timetable.due(jittered[0]) > bound else bound


def usual_length(store: Store, job: Job) -> int | None:
    if job.spec.duration:
        return job.spec.duration
    lengths = store.statistics.recent_durations(job.id)
    return max(1, median_high(lengths)) if lengths else None


def expectations(
    store: Store, now: int, roots: list[Job] | None = None
) -> tuple[list[Expected], list[str]]:
    """The expected runs of these roots' flows, or of all, and the problems of unreadable jobs."""
    planner, problems, found = _Planner(store), [], []
    joins: dict[int, list[Expected]] = defaultdict(list)
    for job in store.jobs.all(ended_too=False) if roots is None else roots:
        if problem := job.problem():
            problems.append(problem)
        elif job.spec.timed and (job.state == State.ACTIVE or job.paused_until):
            on_grid_from = job.anchor if job.spec.every and job.spec.start is None else 0
            after, timetable = max(on_grid_from, job.paused_until or 0), job.timetable().unavoided()
            own, nested = planner.flow(job)
            flow = planner.flow_name(job.name)
            found += [Expected(step, timetable, after, flow) for step in (own[0], *nested)]
            for step in own[1:]:
                joins[step.job.id].append(Expected(step, timetable, after, flow))
    for each in joins.values():  # A join uses its rarest root's slots and the latest offset.
        rarest = min(
            each, key=lambda one: len(each) > 1 and one.timetable.count(now, now + 31 * DAY)
        )
        found.append(rarest._replace(step=max((one.step for one in each), key=lambda s: s.offset)))
    return found, problems


def with_upstream_jobs(graph: Graph, jobs: list[Job]) -> list[Job]:
    """The live ones among these jobs, and among all that can cause one of them to run."""
    before = defaultdict(list)
    for link in graph.store.links.all(IN_FLOW):
        first, then = link.in_order
        before[then].append(first)
    given = {job.name: job for job in jobs}
    found = (given.get(name) or graph.job(name) for name in reachable(given, before.__getitem__))
    return [job for job in found if job and job.state in LIVE]


class _Planner:
    """Every run is assumed to succeed, and to start as early as it can."""

    def __init__(self, store: Store) -> None:
        self._store, self._graph = store, Graph(store)
        links = store.links.all(TO_JOBS)
        self._linked = {end for link in links for end in link.in_order}
        self._inner = cache(self._inner_steps)
        self._flow_names: dict[str, str] = {}
        self._neighbours = defaultdict[str, list[str]](list)
        for job, tie, target in links:
            if tie in EDGES:
                self._neighbours[job].append(target)
                self._neighbours[target].append(job)

    def flow_name(self, root: str) -> str:
        """One name for all the roots that joins connect."""
        if root not in self._flow_names:
            self._flow_names |= dict.fromkeys(reachable([root], self._neighbours.__getitem__), root)
        return self._flow_names[root]

    def flow(self, root: Job) -> tuple[list[Step], list[Step]]:
        """The flow's steps, starting with the root, and the steps of the flows nested in it."""
        if root.name not in self._linked:
            return [Step(root, 0, usual_length(self._store, root))], []
        steps: dict[str, Step] = {}
        nested = []
        for job, before in self._in_order(root):
            if any(name not in steps for name in before):
                continue
            offset = max((steps[name].offset + steps[name].span for name in before), default=0)
            inner = self._inner(job.spec.flow) if job.spec.flow else []
            longest = max((each.offset + each.span for each in inner), default=None)
            steps[job.name] = Step(job, offset, usual_length(self._store, job) or longest)
            nested += [each._replace(offset=offset + each.offset) for each in inner]
        return list(steps.values()), nested

    def _inner_steps(self, name: str) -> list[Step]:
        root = self._graph.job(name)
        return [s for part in self.flow(root) for s in part] if root and not root.problem() else []

    def _in_order(self, root: Job) -> Iterator[tuple[Job, list[str]]]:
        """The jobs that would run, in order, each with its upstream jobs in this flow."""
        members = {job.name: job for job in self._graph.members(root.name)}
        before = {n: [u for u in self._graph.upstream(n) if u in members] for n in members}
        yield root, []
        for name in TopologicalSorter(before).static_order():
            job = members[name]
            is_ready = name != root.name and job.state == State.ACTIVE and not job.problem()
            if is_ready and all(split_edge(edge)[1] != LinkKind.FAILURE for edge in job.spec.after):
                yield job, before[name]
