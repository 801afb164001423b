"""The jobs that are tied together, for drawing."""

from collections import defaultdict
from typing import Any, NamedTuple

from cronwise.core.graph import TO_JOBS, Link, reachable
from cronwise.core.job import LIVE, Job
from cronwise.core.run import Run, Status
from cronwise.operations.flows.context import Flow, Graph
from cronwise.operations.workspace import Workspace


class Node(NamedTuple):
    job: Job
    latest: Run | None  # The one that is running, or else its newest.
    is_awaited: bool  # A flow is under way that has yet to reach it.


class Picture(NamedTuple):
    nodes: dict[str, Node]
    links: list[Link]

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


def picture(space: Workspace, reference: str | None) -> Picture:
    """Of all that is tied to one job, however indirectly, or else of every flow."""
    store, named = space.store, None if reference is None else space.job(reference)
    links = store.links.all(TO_JOBS)
    jobs = {
        name: store.jobs.named(name) for name in {end for link in links for end in link.in_order}
    }
    links = [
        link
        for link in links
        if (job := jobs[link.job]) and jobs[link.target] and (job.state in LIVE or job == named)
    ]
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.job].append(link.target)
        neighbours[link.target].append(link.job)
    names = reachable([named.name], neighbours.__getitem__) if named else list(neighbours)
    members = sorted(filter(None, (jobs.get(name) or named for name in names)), key=lambda j: j.id)
    awaited = _awaited(Graph(store), members)
    nodes = {job.name: Node(job, _latest(space, job), job.name in awaited) for job in members}
    return Picture(nodes, [link for link in links if link.job in nodes])


def _awaited(graph: Graph, jobs: list[Job]) -> set[str]:
    history = graph.store.history

    def onward(step: tuple[str, Flow]) -> list[tuple[str, Flow]]:
        name, flow = step
        later = (job for job, _ in graph.downstream(name))
        return [(job.name, flow) for job in later if not history.last_attempts(job.id, *flow)]

    oldest = (run for job in jobs for run in history.unfinished_of(job.id)[:1] if run.root)
    starts = {(run.job, Flow.of(run)) for run in oldest}
    return {name for name, _ in {*reachable(starts, onward)} - starts}


def _latest(space: Workspace, job: Job) -> Run | None:
    history = space.store.history
    return next(
        iter(history.newest(job.id, Status.RUNNING, 1) or history.newest(job.id, None, 1)), None
    )
