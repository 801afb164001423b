"""The graph of jobs, and the result of each at a slot, as one transaction sees them."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.cause import UPSTREAM_KINDS, CauseKind
from cronwise.core.model.graph import EDGES, reachable, split_edge
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import FAILURES, Run, Status
from cronwise.host.config import Config
from cronwise.store.store import Store

# How many runs one step of long work may add or change. That takes some tens of milliseconds.
RUNS_PER_STEP = 100


def per_step(runs_each: int) -> int:
    """How many items fit in one step, if each concerns this many runs."""
    return max(1, RUNS_PER_STEP // max(1, runs_each))


class Flow(NamedTuple):
    origin: Origin
    slot: int

    @classmethod
    def of(cls, run: Run) -> "Flow":
        return cls(run.origin, run.slot)


class Graph:
    """Caches the jobs that it reads, so make a new graph after changing a job."""

    def __init__(self, store: Store, named: Callable[[str], Job | None] | None = None) -> None:
        self.store = store
        self.job = cache(named or store.jobs.named)
        self.is_readable = cache(lambda name: (job := self.job(name)) and not job.problem())

    def downstream(self, name: str) -> list[tuple[Job, str]]:
        """The live jobs directly after this one, each with the result that it waits for."""
        found = ((self.job(link.job), link.tie) for link in self.store.links.to(name, EDGES))
        return [(job, edge) for job, edge in found if job and job.state in LIVE]

    def upstream(self, name: str) -> list[str]:
        job = self.job(name)
        edges = job.spec.after if job and self.is_readable(name) else []
        return [split_edge(edge)[0] for edge in edges]

    def members(self, *roots: str) -> list[Job]:
        """These jobs and all that follow them."""
        names = reachable(roots, lambda name: (job.name for job, _ in self.downstream(name)))
        return list(filter(None, map(self.job, names)))

    def roots(self, name: str) -> list[Job]:
        """The readable jobs, among this one and its upstreams, that follow no other job."""
        names = filter(self.is_readable, reachable([name], self.upstream))
        return [job for job in map(self.job, names) if job and not job.spec.after]

    def first_root(self, job: Job) -> Job:
        """The job whose slots and zone this one shares, which is itself unless it has `after`."""
        roots = self.roots(job.name) if job.option_if_set("after") else []
        return min(roots, key=lambda root: not root.spec.timed, default=job)

    def result(self, job: Job, flow: Flow) -> Run | None:
        attempts = self.store.history.last_attempts(job.id, *flow)
        return result_among(attempts) if attempts else None


class FlowContext(Graph):
    def __init__(self, store: Store, config: Config, now: int) -> None:
        super().__init__(store)
        self.config, self.now = config, now
        self.certain_to_finish: set[tuple[str, Flow]] = set()


def result_among(newest_first: list[Run]) -> Run:
    """The attempt that downstream jobs treat as a job's result, normally the last one."""
    last, earlier = newest_first[0], newest_first[:2][-1]
    is_dropped = last.finished_at is not None and never_ran(last)
    if is_dropped and earlier.status in FAILURES and not is_skipped_by_edge(last):
        return earlier  # Its retry was dropped.
    if last.status == Status.SUCCEEDED and last.was_stopped_for(CauseKind.FAIL_FAST):
        return last._replace(status=Status.CANCELLED)  # It ended before the stop reached it.
    return last


def never_ran(run: Run) -> bool:
    """Whether a finished run never ran. A run that failed to start counts as having run."""
    return run.started_at is None and run.status not in FAILURES


def is_skipped_by_edge(run: Run) -> bool:
    return run.status == Status.SKIPPED and run.has_cause(*UPSTREAM_KINDS)


def flow_never_began(run: Run) -> bool:
    """Whether this row shows that its flow never began, so that not even `always` jobs follow.

    A row that was never queued is recognised by having no trace id.
    """
    return never_ran(run) and (run.root == run.job_id or run.trace is None)
