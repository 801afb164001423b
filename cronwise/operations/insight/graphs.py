"""The graph of linked jobs, with an instance of each flow in it, for drawing."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from cronwise.core.audience import worded
from cronwise.core.errors import BadInput, NotFound
from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.graph import TO_JOBS, Link, reachable
from cronwise.core.model.run import Run
from cronwise.core.time.instants import format_optional
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.runs.instances import FlowStatus, Instance, Instances, can_run, is_for_now

MOST_SLOTS = 366


class Choice(NamedTuple):
    """Which instances to show. By default it is that of the newest slot."""

    at: str | None = None
    run: str | None = None
    limit: int | None = None  # The newest so many as well, for a grid.
    before: int | None = None  # The grid has only slots before this one.
    zone: str | None = None  # In which `at` is read, if not in the flow's own.


class Node(NamedTuple):
    job: Job
    run: Run | None  # Its result in the instance.
    is_awaited: bool  # The instance has not reached this job yet.

    @property
    def status(self) -> str:
        return self.run.status if self.run else "waiting" if self.is_awaited else "no_run"


class FlowView(NamedTuple):
    """Jobs that share their slots. `--needs` can link several flows in one graph."""

    jobs: list[Job]  # Each after its upstreams.
    zone: str
    instance: Instance | None  # None if it has not run yet.
    recent: list[Instance] | None  # Newest first, if a count was asked for.


class PlaceInFlow(NamedTuple):
    """The instance that a run is part of."""

    run: Run
    instance: Instance
    zone: str
    is_latest: bool  # It is not if the run was started by itself, or its slot has run again.


class JobGraph(NamedTuple):
    nodes: dict[str, Node]
    links: list[Link]
    flows: list[FlowView]
    chosen: FlowView | None  # The named job's flow, or else the only one.
    is_partial: bool = False

    def to_json(self) -> dict[str, Any]:
        instances = [flow.instance for flow in ([self.chosen] if self.chosen else self.flows)]
        statuses = {each.status for each in instances if each}
        slots = {job.name: flow.instance for flow in self.flows for job in flow.jobs}
        document = {
            "scheduled_at": _slot(self.chosen and self.chosen.instance),
            "status": next((each for each in FlowStatus if each in statuses), None),
            "jobs": [
                {"name": name, "state": node.job.state} | _step_to_json(name, slots[name])
                for name, node in self.nodes.items()
            ],
            "edges": [
                {"from": link.in_order[0], "to": link.in_order[1], "on": link.tie}
                for link in self.links
            ],
        }
        if self.chosen and self.chosen.recent is not None:
            document["slots"] = [
                {"scheduled_at": _slot(each), "status": each.status}
                | {"jobs": [_step_to_json(job.name, each) for job in self.chosen.jobs]}
                for each in self.chosen.recent
            ]
        return document


def _slot(instance: Instance | None) -> str | None:
    return format_optional(instance.slot if instance else None)


def _step_to_json(name: str, instance: Instance | None) -> dict[str, Any]:
    run = instance.runs.get(name) if instance else None
    result = {"status": run and run.status, "run": run and run.id}
    return {"name": name, **result, "scheduled_at": _slot(instance)}


def job_graph(
    space: Workspace, reference: str | None, choice: Choice | None = None, most: int | None = None
) -> JobGraph:
    """The jobs that are linked to one job, directly or not, or every flow if no job is named.

    If there are more than `most` jobs, the most distant are left out.
    """
    at, run_id, count, before, zone = choice or Choice()
    if sum(each is not None for each in (at, run_id, count)) > 1:
        raise BadInput("a time, a run and a number of slots each choose what to show.", "Give one.")
    run = None if run_id is None else space.run(run_id)
    reference = str(run.job_id) if run and reference is None else reference
    graph, named = Graph(space.store), None if reference is None else space.job(reference)
    if count and not named:
        raise BadInput("a grid shows one flow.", "Name one of its jobs.")
    members, links, is_partial = _linked(space, graph, named, most)
    shown, redaction = {job.name for job in members}, Redaction(space)
    flows, left = [], set(shown)
    for job in [named, *members] if named else members:
        if job.name not in left:
            continue
        instances = Instances(space, job, graph)
        jobs = [each for each in instances.jobs if each.name in left]
        left -= {each.name for each in jobs}
        if run and job is named:
            instance: Instance | None = _of_run(instances, run)
        else:
            instance = instances.current() if at is None else instances.at(at, zone)
        recent = instances.newest(count, before) if count and job is named else None
        show = partial(_as_shown, instances.jobs, redaction)
        recent = recent and list(map(show, recent))
        flows.append(FlowView(jobs, instances.zone, instance and show(instance), recent))
    if named and at is not None and flows[0].instance is None:
        fix = worded(f"`cronwise graph {named.name} -n 30` shows the slots that it has.")
        raise NotFound(f"the flow of {named.name} has no slot on record at that time.", fix)
    by_name = {job.name: node_of(job, flow.instance) for flow in flows for job in flow.jobs}
    nodes = {job.name: by_name[job.name] for job in members}
    return JobGraph(nodes, links, flows, flows[0] if named or len(flows) == 1 else None, is_partial)


def place_in_flow(space: Workspace, run: Run) -> PlaceInFlow | None:
    """None if the run's job is in no flow."""
    instances = Instances(space, space.job(str(run.job_id)))
    if len(instances.jobs) == 1:
        return None
    show = partial(_as_shown, instances.jobs, Redaction(space))
    is_alone = is_for_now(run) and not any(each.root for each in space.store.history.attempts(run))
    latest = instances.of_slot(run.last_slot)
    result = latest.runs.get(run.job)
    if not is_alone and result and result.origin.outermost == run.origin.outermost:
        return PlaceInFlow(run, show(latest), instances.zone, is_latest=True)
    own = show(instances.of_run(run))._replace(resume=None)
    return PlaceInFlow(run, own, instances.zone, is_latest=False)


def _of_run(instances: Instances, run: Run) -> Instance:
    if all(job.id != run.job_id for job in instances.jobs):
        raise BadInput(f"run {run.id} is of {run.job}, which is not in that job's flow.")
    return instances.of_run(run)


def node_of(job: Job, instance: Instance | None) -> Node:
    if instance is None:
        return Node(job, None, False)
    return Node(job, instance.runs.get(job.name), job.name in instance.awaited)


def _as_shown(jobs: list[Job], redaction: Redaction, instance: Instance) -> Instance:
    """Without other groups' jobs, and without a way to resume that would be refused."""
    failure, resume = instance.failure, instance.resume
    may_resume = resume and all(
        redaction.has(job.name) and (job.name != resume.job or can_run(job)) for job in jobs
    )
    return instance._replace(
        runs={job: redaction.run(run) for job, run in instance.runs.items() if redaction.has(job)},
        awaited=set(filter(redaction.has, instance.awaited)),
        failure=redaction.run(failure) if failure and redaction.has(failure.job) else None,
        resume=resume if may_resume else None,
    )


def _linked(
    space: Workspace, graph: Graph, named: Job | None, most: int | None
) -> tuple[list[Job], list[Link], bool]:
    """The jobs that the caller may see, the links among them, and whether any were left out."""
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
    kept = set(list(names)[:most])
    members = sorted(filter(None, map(graph.job, kept)), key=lambda job: job.id)
    shown = [link for link in links if {*link.in_order} <= kept and is_shown(link)]
    return members, shown, len(names) > len(kept)
