"""Checking the links between jobs: no unknown names, no cycles, and no removal of a needed job."""

from collections.abc import Iterator
from itertools import combinations, islice

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput, Problem
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.graph import TO_JOBS, find_cycle, split_edge
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import listed, quoted, suggestion
from cronwise.engine.flows.graph import Graph
from cronwise.operations.jobs.editor import Editor
from cronwise.store.store import Store

_NAMED = 5  # The most jobs that one message names.
_ROOTS_COMPARED = 8
_SLOTS_COMPARED = 1000


def named_jobs(spec: JobSpec) -> list[str]:
    return [target for kind, target in spec.links() if kind in TO_JOBS]


def with_names(spec: JobSpec, names: dict[str, str]) -> JobSpec:
    """The spec with its references to other jobs replaced according to `names`."""
    edges = (edge.partition(":") for edge in spec.after)
    return spec.but(
        after=list(dict.fromkeys(names.get(name, name) + "".join(rest) for name, *rest in edges)),
        needs=list(dict.fromkeys(names.get(name, name) for name in spec.needs)),
        flow=spec.flow and names.get(spec.flow, spec.flow),
    )


def link_problems(editor: Editor, jobs: list[Job], find_cycles: bool = True) -> Iterator[Problem]:
    """The problems in these jobs' links. Call it once the editor has saved all of them."""
    linked = [(job, names) for job in jobs if (names := named_jobs(job.spec))]
    for job, names in linked:
        if len({split_edge(edge)[0] for edge in job.spec.after}) < len(job.spec.after):
            yield Problem(f"job {quoted(job.name)} cannot wait for one job to end in two ways.")
        for name in islice((each for each in names if not editor.has_name(each)), _NAMED):
            hint = suggestion(name, editor.names_like(name)) if len(linked) < 100 else None
            yield Problem(
                f"job {quoted(job.name)} names {quoted(name)}, but there is no such job.", hint
            )
    if linked and find_cycles and (cycle := find_cycle(list(editor.links()))):
        yield Problem(
            f"that would be a cycle: {' -> '.join(cycle)}.", "Take one of these links out."
        )


def dependents(editor: Editor, jobs: list[Job]) -> Iterator[tuple[Job, list[Job]]]:
    """Each of these jobs that other jobs depend on, together with those other jobs."""
    own_names = {job.name for job in jobs}
    for job in jobs:
        names = dict.fromkeys(link.job for link in editor.links_to(job.name))
        if others := [editor.named(name) for name in names if name not in own_names]:
            yield job, list(filter(None, others))


def live_dependents(editor: Editor, jobs: list[Job]) -> Iterator[tuple[Job, list[Job]]]:
    for job, others in dependents(editor, jobs):
        if live := [other for other in others if other.state in LIVE]:
            yield job, live


def depend_on(job: Job, others: list[Job]) -> str:
    names = [other.name for other in others[:_NAMED]]
    names += [f"{len(others) - _NAMED:,} more"] if len(others) > _NAMED else []
    return f"{listed(names)} {'depend' if len(others) > 1 else 'depends'} on {quoted(job.name)}"


def refuse_if_depended_on(editor: Editor, jobs: list[Job]) -> None:
    for job, others in dependents(editor, jobs):
        raise BadInput(
            f"{depend_on(job, others)}.", "Remove that dependency, or remove them together."
        )


def flow_warnings(graph: Graph, job: Job, now: int) -> Iterator[Problem]:
    for other in filter(None, map(graph.job, named_jobs(job.spec))):
        if other.state == State.CANCELLED:
            yield Problem(
                f"{quoted(other.name)}, which it depends on, is cancelled.",
                f"Resume {other.name}, or remove the dependency with `cronwise edit {job.name}`.",
            )
    roots = graph.roots(job.name) if job.spec.after else []
    # One that was added before its root ran has had its turn, or will have it.
    for root in (each for each in roots if each.state == State.DONE and each.cursor <= job.anchor):
        yield Problem(
            f"{quoted(root.name)}, which it follows, is already done, so it will never run.",
            f"Run it now with `cronwise run {job.name}`, or give {root.name} a new time.",
        )
        return
    if len(job.spec.after) < 2:
        return
    # A join with many upstream jobs usually has one root, or many roots with the same schedule.
    distinct = {root.timetable() if root.spec.timed else root.id: root for root in roots}
    for one, other in combinations(islice(distinct.values(), _ROOTS_COMPARED), 2):
        both_at_boot = one.spec.at_boot and other.spec.at_boot
        if not both_at_boot and not _share_a_slot(one.timetable(), other.timetable(), now):
            yield Problem(
                f"its roots {quoted(one.name)} and {quoted(other.name)} never share a slot, so it "
                "will always be skipped.",
                f"Give them one schedule, or use {flag('needs')}.",
            )
            return


def warnings_around(store: Store, job: Job, now: int) -> Iterator[str]:
    """The job's warnings, and those of the nearest joins downstream, which a change can affect."""
    graph = Graph(store)
    yield from map(str, flow_warnings(graph, job, now))
    joins = (each for each in graph.members(job.name)[1:] if len(graph.upstream(each.name)) > 1)
    for join in islice(joins, _NAMED):
        yield from (f"job {quoted(join.name)}: {each}" for each in flow_warnings(graph, join, now))


def _share_a_slot(one: Timetable, other: Timetable, now: int) -> bool:
    slot = one.after(now)
    for _ in range(_SLOTS_COMPARED):
        following = None if slot is None else other.after(slot - 1)
        if following is None or following == slot:
            return following is not None
        slot = one.after(following - 1)
    return False
