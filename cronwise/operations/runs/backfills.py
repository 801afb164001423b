"""Asking for a backfill, and seeing or cancelling one."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cronwise.core.audience import worded
from cronwise.core.errors import BadInput, CronwiseError, Forbidden, NotFound
from cronwise.core.jobs.backfill import Backfill, Progress, freeze_schedule, freeze_slots
from cronwise.core.jobs.job import Job
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, SlotRange
from cronwise.core.options.kinds import PAST_TIME, TIME, Context
from cronwise.core.options.option import read_flag
from cronwise.core.policy.catch_up import slot_range
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import counted, quoted
from cronwise.core.time.display import exact_time
from cronwise.core.time.durations import DAY, HOUR
from cronwise.core.time.instants import format_instant, format_optional, in_zone
from cronwise.core.time.parsing import names_a_whole_day
from cronwise.core.time.zones import load_zone
from cronwise.engine.flows import backfills
from cronwise.engine.flows.graph import FlowContext, Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction, refuse_to_start_others
from cronwise.operations.jobs.lifecycle import refuse_if_cancelled
from cronwise.operations.runs.instances import can_run

_SLOTS_COMPARED = 1000


class BackfillRequest(NamedTuple):
    first: int
    last: int
    downstream: bool = False
    parallel: int = 1
    only_failed: bool = False
    others: Sequence[Job] = ()  # Further roots, so that their joins run too.


class LeftOut(NamedTuple):
    """A join that a backfill would skip, with its upstreams that are not in the backfill."""

    join: str
    upstreams: list[str]

    @property
    def sentence(self) -> str:
        return f"{self.join} will be skipped, as it also waits for {self.upstreams[0]}."


def scheduled_job(space: Workspace, job: Job) -> Job:
    """The job whose schedule supplies the slots: this job, or the root that it follows."""
    job.timetable()
    roots = [root for root in Graph(space.store).roots(job.name) if root.spec.timed]
    if not roots:
        raise BadInput(
            f"job {quoted(job.name)} has no schedule, and follows no job that has, "
            "so it has no slots to fill."
        )
    return roots[0]


def read_range(
    space: Workspace, job: Job, start: str, end: str, zone: str | None = None
) -> tuple[int, int]:
    """The zone is by default the schedule's. An end without a time includes that whole day."""
    context = Context(space.clock(), zone or scheduled_job(space, job).zone)
    first, last = (
        read_flag("from", PAST_TIME, start, context),
        read_flag("to", PAST_TIME, end, context),
    )
    if names_a_whole_day(end, context.zone):
        next_day = in_zone(last + DAY + 12 * HOUR, load_zone(context.zone)).date()
        last = read_flag("to", TIME, next_day.isoformat(), context) - 1
    return first, last


def plan_backfill(space: Workspace, job: Job, request: BackfillRequest, now: int) -> Backfill:
    """Build a backfill without storing it. With `only_failed`, it may have no slots."""
    refuse_if_cancelled(job)
    if request.last < request.first:
        raise BadInput(worded("--to comes before --from.", "the range ends before it starts."))
    if request.first > now:
        what = worded("--from", "the range")
        raise BadInput(f"{what} is in the future, and a backfill is for slots that have passed.")
    root, last = scheduled_job(space, job), min(request.last, now)
    slots, schedule = (
        slot_range(root.timetable().unavoided(), request.first - 1, last),
        freeze_schedule(root),
    )
    if slots is None:
        start = root.spec.start
        hint = f"It starts at {exact_time(start)}." if start and start > request.first else ""
        where = worded("from --from to --to", "in that range")
        raise BadInput(f"job {quoted(job.name)} has no slot {where}.", hint)
    _check_roots(space, job, request, root.timetable())
    if request.only_failed:
        jobs = _jobs(space, job, request)
        failed = space.store.backfills.failed_slots([each.id for each in jobs], request.first, last)
        failed = [slot for slot in failed if root.timetable().after(slot - 1) == slot]
        slots, schedule = SlotRange(slots.first, slots.last, len(failed)), freeze_slots(failed)
    how = (request.parallel, request.downstream, Progress.RUNNING)
    others = [other.id for other in request.others]
    return Backfill(0, job.id, now, schedule, *slots, *how, cursor=slots.first - 1, others=others)


def _jobs(space: Workspace, job: Job, request: BackfillRequest) -> list[Job]:
    roots = [job, *request.others]
    return (
        Graph(space.store).members(*(root.name for root in roots)) if request.downstream else roots
    )


def _check_roots(space: Workspace, job: Job, request: BackfillRequest, own: Timetable) -> None:
    """Refuse further roots that lack any of the first slots that `own` has in the range."""
    if not request.others:
        return
    slots = own.oldest(_SLOTS_COMPARED, request.first - 1, request.last)
    for other in request.others:
        refuse_if_cancelled(other)
        timetable = scheduled_job(space, other).timetable()
        if any(timetable.after(slot - 1) != slot for slot in slots):
            raise BadInput(
                f"{quoted(other.name)} lacks slots of {quoted(job.name)}.",
                "Name the job with the fewest slots first, or backfill them apart.",
            )


def joins_left_out(space: Workspace, job: Job, request: BackfillRequest) -> Iterator[LeftOut]:
    jobs, graph = _jobs(space, job, request), Graph(space.store)
    names, roots = {each.name for each in jobs}, {job.id, *(each.id for each in request.others)}
    redaction = Redaction(space)
    for join in (each for each in jobs if each.id not in roots):
        if outside := [name for name in graph.upstream(join.name) if name not in names]:
            yield LeftOut(redaction.name(join.name), list(map(redaction.name, outside)))


def further_roots(space: Workspace, job: Job) -> list[str]:
    """The jobs that a backfill of this one's flow could also start from, so that joins run."""
    graph, request = Graph(space.store), BackfillRequest(0, 0, downstream=True)
    names = {name for each in joins_left_out(space, job, request) for name in each.upstreams}
    found = filter(None, map(graph.job, sorted(names)))
    return [each.name for each in found if can_backfill(space, each)]


def further_roots_of(space: Workspace, backfill: Backfill) -> list[Job]:
    return list(filter(None, map(space.store.jobs.get, filter(space.sees, backfill.others))))


def can_backfill(space: Workspace, job: Job) -> bool:
    return can_run(job) and any(root.spec.timed for root in Graph(space.store).roots(job.name))


def start_backfill(space: Workspace, reference: str, request: BackfillRequest) -> Backfill:
    with space.change() as now:
        store, job = space.store, space.job(reference)
        if request.downstream:
            refuse_to_start_others(space, job.id, *(other.id for other in request.others))
        backfill = plan_backfill(space, job, request, now)
        store.backfills.save(backfill)
        reason = f"{counted(backfill.total, 'slot')} from {format_instant(backfill.first)}"
        _add_event(space, "backfill.started", job, backfill, now, reason)
        backfills.advance(FlowContext(store, space.config, now), backfill, [])
    return find_backfill(space, str(backfill.id))


def cancel_backfill(space: Workspace, reference: str, job_id: int | None = None) -> Backfill:
    with space.change() as now:
        store, backfill = space.store, find_backfill(space, reference)
        if job_id not in (None, backfill.job_id):
            raise BadInput(
                f"backfill {backfill.id} is of another job.", "See `cronwise backfills`."
            )
        if backfill.state != Progress.RUNNING:
            raise CronwiseError(f"backfill {backfill.id} is {backfill.state} already.")
        job = space.job(str(backfill.job_id))
        if not all(map(space.sees, backfill.others)):
            raise Forbidden("the backfill is also of another group's job.")
        _add_event(space, "backfill.cancelled", job, backfill, now)
        backfills.cancel(FlowContext(store, space.config, now), backfill, space.actor)
    return find_backfill(space, reference)


def can_cancel(space: Workspace, backfill: Backfill) -> bool:
    return backfill.state == Progress.RUNNING and all(map(space.sees, backfill.others))


def _add_event(
    space: Workspace, kind: str, job: Job, backfill: Backfill, now: int, reason: str | None = None
) -> None:
    space.store.events.add(
        now, kind, job.id, job.name, backfill=backfill.id, by=space.actor, reason=reason
    )


def find_backfill(space: Workspace, reference: str) -> Backfill:
    is_id = reference.isdecimal() and len(reference) < 18
    backfill = space.store.backfills.get(int(reference)) if is_id else None
    if backfill is None or not space.sees(backfill.job_id):
        raise NotFound(f"no backfill {quoted(reference)}.", "`cronwise backfills` shows their ids.")
    return backfill


def failures_of(space: Workspace, backfill: Backfill) -> tuple[list[Run], str]:
    """Its runs that failed and have not been dealt with, by slot, and the zone of those slots."""
    job = space.store.jobs.get(backfill.job_id)
    dead = space.store.history.dead_in(Origin.backfill(backfill.id))
    zone = space.zone_of(job) if job else space.system_zone()
    return [run for run in dead if space.sees(run.job_id)], zone


def backfill_to_json(backfill: Backfill, job: str) -> dict[str, Any]:
    return {
        "id": backfill.id or None,
        "job": job,
        "state": backfill.state,
        "from": format_instant(backfill.first),
        "to": format_instant(backfill.last),
        "downstream": bool(backfill.downstream),
        "parallel": backfill.parallel,
        "total": backfill.total,
        "running": len(backfill.open_slots),
        "succeeded": backfill.succeeded,
        "failed": backfill.failed,
        "skipped": backfill.skipped,
        "created_at": format_instant(backfill.created_at),
        "finished_at": format_optional(backfill.finished_at),
    }
