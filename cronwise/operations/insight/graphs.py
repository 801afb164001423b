"""The graph of linked jobs, for drawing."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.graph import TO_JOBS, Link, reachable
from cronwise.core.model.run import Run, Status
from cronwise.engine.flows.graph import Flow, Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction


class Node(NamedTuple):
    job: Job
    latest: Run | None  # The run that is running, or else the job's newest.
    is_awaited: bool  # A flow in progress has not reached this job yet.


class JobGraph(NamedTuple):
    nodes: dict[str, Node]
    links: list[Link]
    is_partial: bool = False

    def to_json(self) -> dict[str, Any]:
        jobs = [
            {"name": name, "state": job.state}
            | {"status": run and run.status, "run": run and run.id}
            for name, (job, run, _) in self.nodes.items()
        ]
        edges = [
            {"from": link.in_order[0], "to": link.in_order[1], "on": link.tie}
            for link in self.links
        ]
        return {"jobs": jobs, "edges": edges}


def job_graph(space: Workspace, reference: str | None, most: int | None = None) -> JobGraph:
    """The jobs that are linked to one job, directly or not, or every flow if no job is named.

    If there are more than `most` jobs, the most distant are left out.
    """
    graph, named = Graph(space.store), None if reference is None else space.job(reference)
    links, redaction, linked = space.store.links.all(TO_JOBS), Redaction(space), defaultdict(list)
    for link in links:
        if redaction.has(link.job) and redaction.has(link.target):
            linked[link.job].append((link.target, link))
            linked[link.target].append((link.job, link))

    def is_shown(link: Link) -> bool:
        job = graph.job(link.job)
        return bool(job and graph.job(link.target) and (job.state in LIVE or job == named))

    def neighbours(name: str) -> Iterator[str]:
        return (other for other, link in linked[name] if is_shown(link))

    names: dict[str, None] = {}
    for start in [named.name] if named else list(linked):
        if start not in names and (named or any(neighbours(start))):
            names |= dict.fromkeys(reachable([start], neighbours, most and most + 1))
        if most and len(names) > most:
            break
    members = sorted(filter(None, map(graph.job, list(names)[:most])), key=lambda job: job.id)
    awaited = _awaited(graph, members)
    nodes = {job.name: Node(job, _latest(space, job), job.name in awaited) for job in members}
    shown = [link for link in links if {*link.in_order} <= nodes.keys() and is_shown(link)]
    return JobGraph(nodes, shown, is_partial=len(names) > len(nodes))


def _awaited(graph: Graph, jobs: list[Job]) -> set[str]:
    history = graph.store.history

    def next_steps(step: tuple[str, Flow]) -> list[tuple[str, Flow]]:
        name, flow = step
        later = (job for job, _ in graph.downstream(name))
        return [(job.name, flow) for job in later if not history.last_attempts(job.id, *flow)]

    oldest = (run for job in jobs for run in history.unfinished_of(job.id)[:1] if run.root)
    starts = {(run.job, Flow.of(run)) for run in oldest}
    return {name for name, _ in {*reachable(starts, next_steps)} - starts}


def _latest(space: Workspace, job: Job) -> Run | None:
    history = space.store.history
    return next(
        iter(history.newest(job.id, Status.RUNNING, 1) or history.newest(job.id, None, 1)), None
    )
