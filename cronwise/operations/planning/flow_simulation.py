"""Simulating whole flows: what each root's slots mean for the jobs that follow it.

These are the rules of `engine/flows/`, for runs that all succeed, and for ranges of slots at once.
"""

from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.graph import is_met, split_edge
from cronwise.core.model.run import Status, Trigger
from cronwise.core.text import quoted
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.forecast import with_upstream_jobs
from cronwise.operations.planning.simulation import WOULD_RUN, Forecast, Span, simulate

MOST_MATCHED = 100_000  # The slots of a join's upstreams, if their schedules differ.

Forecasts = dict[str, list[Forecast]]  # By the job's name.


def simulate_jobs(
    space: Workspace, chosen: list[Job], start: int, end: int, downs: list[Span]
) -> tuple[list[Forecast], list[str]]:
    """The forecasts of these jobs, and the problems of any that had to be left out."""
    graph = Graph(space.store)
    involved = {job.name: job for job in chosen + with_upstream_jobs(graph, chosen)}
    problems = [problem for job in involved.values() if (problem := job.problem())]
    jobs = {name: job for name, job in involved.items() if job.state in LIVE and not job.problem()}

    @cache
    def members(root: str) -> list[Job]:
        return [job for job in graph.members(root) if job.name in jobs]

    roots: Forecasts = {}
    for name, job in jobs.items():
        if not job.spec.after:
            timetable = job.timetable()
            own = simulate(job, start, end, downs, space.config.grace)
            roots[name] = [each._replace(root_timetable=timetable) for each in own]
    found: Forecasts = defaultdict(list)
    flows = [(roots, list(jobs.values()))]
    for begun, steps in flows:  # Each `--flow` job that runs adds the flow inside it.
        for name, forecasts in _follow(begun, steps, problems).items():
            found[name] += forecasts
            runs = [each for each in forecasts if each.status == WOULD_RUN]
            if runs and (inner := jobs.get(jobs[name].spec.flow or "")):
                flows.append(({inner.name: _inner_root(inner, runs)}, members(inner.name)))
    return [each for job in chosen for each in found[job.name]], list(dict.fromkeys(problems))


def _follow(roots: Forecasts, jobs: list[Job], problems: list[str]) -> Forecasts:
    """The forecasts of the roots, and of the jobs that follow them."""
    found, steps = dict(roots), {job.name: job for job in jobs if job.name not in roots}
    before = {name: [split_edge(edge)[0] for edge in job.spec.after] for name, job in steps.items()}
    for name in filter(steps.__contains__, TopologicalSorter(before).static_order()):
        upstream = [each for other in dict.fromkeys(before[name]) for each in found.get(other, [])]
        if (parts := _aligned(steps[name], upstream)) is None:
            problems.append(
                f"job {quoted(name)} and what follows it are left out, since it joins different "
                f"schedules with more than {MOST_MATCHED:,} slots. Simulate a shorter time."
            )
            continue
        by_slot = defaultdict[int, dict[str, Forecast]](dict)
        for part in parts:
            by_slot[part.slots.first][part.job.name] = part
        found[name] = [_step(steps[name], by_slot[slot]) for slot in sorted(by_slot)]
    return found


def _aligned(job: Job, upstream: list[Forecast]) -> list[Forecast] | None:
    """Split the forecasts until any two have the same slots or none in common."""
    if any(each.timetable != upstream[0].timetable for each in upstream):
        if sum(each.slots.slots for each in upstream) > MOST_MATCHED:
            return None
        return [one for each in upstream for one in each.slot_by_slot()]
    cuts = {edge for each in upstream for edge in (each.slots.first, each.slots.last + 1)}
    cuts |= {job.spec.start or 0, (job.spec.until or 0) + 1}
    ordered = sorted(cuts.union(_end_of_pause(job, upstream[0]) if upstream else []))
    return [part for each in upstream for part in each.split(ordered)]


def _end_of_pause(job: Job, upstream: Forecast) -> list[int]:
    """Jitter can move the last slot of a pause past its end."""
    until, timetable = job.paused_until, upstream.timetable
    return [until, *timetable.newest(1, until - timetable.jitter - 1, until)] if until else []


def _step(job: Job, upstream: dict[str, Forecast]) -> Forecast:
    """What becomes of a job at slots where these upstreams have a result."""
    last = max(upstream.values(), key=lambda each: each.reached_at or 0)
    reached = _reached(job, last)
    for name, each in upstream.items():
        if each.reached_at is None:  # Not even jobs that always run follow this.
            never = _skipped(reached, Cause(CauseKind.UPSTREAM_DID_NOT_RUN, job=name))
            return never._replace(reached_at=None)
    for name, edge in map(split_edge, job.spec.after):
        if name not in upstream:
            return _skipped(reached, Cause(CauseKind.UPSTREAM_HAS_NO_RUN, job=name))
        status = Status.SUCCEEDED if upstream[name].status == WOULD_RUN else Status.SKIPPED
        if not is_met(edge, status):
            return _skipped(reached, Cause(CauseKind.UPSTREAM_ENDED, job=name, status=status))
    if _is_paused(reached):
        return _skipped(reached, Cause(CauseKind.PAUSED))
    if not (job.spec.start or 0) <= last.slots.first <= (job.spec.until or last.slots.first):
        return _skipped(reached, Cause(CauseKind.OUTSIDE_BOUNDS))
    return reached


def _inner_root(job: Job, outer_runs: list[Forecast]) -> list[Forecast]:
    parts = (part for run in outer_runs for part in run.split(sorted(_end_of_pause(job, run))))
    return [
        _skipped(each, Cause(CauseKind.PAUSED))._replace(reached_at=None)
        if _is_paused(each)
        else each
        for each in (_reached(job, part) for part in parts)
    ]


def _reached(job: Job, before: Forecast) -> Forecast:
    return before._replace(
        job=job,
        status=WOULD_RUN,
        trigger=Trigger.UPSTREAM,
        cause=None,
        follows_catch_up=before.is_caught_up,
    )


def _skipped(forecast: Forecast, cause: Cause) -> Forecast:
    return forecast._replace(status=Status.SKIPPED, cause=cause)


def _is_paused(forecast: Forecast) -> bool:
    job, at = forecast.job, forecast.reached_at or 0
    return job.state == State.PAUSED and at < (job.paused_until or at + 1)
