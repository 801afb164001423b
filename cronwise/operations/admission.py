"""Accounting for slots: each becomes a queued run, or a row that says why not.

Call these in a transaction, which then holds both the rows and the cursor that moved past them.
"""

from typing import NamedTuple

from cronwise.core.catch_up import decide, stretch, wait_for_hours
from cronwise.core.instants import format_instant
from cronwise.core.job import LIVE, Job, State
from cronwise.core.overlap import Load, Verdict, judge
from cronwise.core.run import Status, Stretch, Trigger
from cronwise.core.timetable import Timetable
from cronwise.operations import breaker
from cronwise.operations.endings import drop_queued, move_on, stop_running
from cronwise.store.database import StoreUnavailable
from cronwise.store.queue import Line
from cronwise.store.store import Store

PAUSED = "the job was paused"
SUPERSEDED = "it was superseded by a newer run"


class Moment(NamedTuple):
    """The circumstances that are the same for every job of one transaction."""

    now: int
    origin: str
    workers: int
    grace: int = 0
    zone: str | None = None
    boot: str | None = None


def admit(store: Store, job: Job, timetable: Timetable, moment: Moment) -> None:
    """Deal with whatever is due of this job, and plan when to look at it again."""
    if job.state not in LIVE:
        return
    now, old_cursor = moment.now, job.cursor
    resuming = job.paused_until is not None and job.paused_until <= now
    if job.state == State.PAUSED:
        paused_to = min(now, job.paused_until or now)
        write_off(store, job, timetable, paused_to, Status.SKIPPED, PAUSED, moment.origin, now)
    if resuming:
        job.state, job.paused_until = State.ACTIVE, None
        store.events.add(now, "job.resumed", job.id, job.name, reason="its pause ran out")
    put_off_to = _admit_slots(store, job, timetable, moment) if job.state == State.ACTIVE else None
    if job.boot not in (None, moment.boot):
        _admit_boot(store, job, moment)
    if job.system_zone not in (None, moment.zone):
        # Like a new schedule: what the new zone would have run earlier today is not owed.
        reason = "the system's zone changed"
        write_off(store, job, timetable, now, Status.MISSED, reason, moment.origin, now)
        job.cursor, job.system_zone = max(job.cursor, now), moment.zone
        timetable = job.timetable()

    job.plan(timetable)
    if put_off_to is not None and job.due_at is not None and job.due_at <= now:
        job.due_at = min(put_off_to, timetable.due_after(now) or put_off_to)
    if not store.jobs.advance(job, old_cursor):
        raise StoreUnavailable(f"job {job.id} changed while its slots were being admitted.")
    if resuming:
        store.jobs.save(job)
    if job.exhausted:
        move_on(store, job.id, job.name, now)


def _admit_slots(store: Store, job: Job, timetable: Timetable, moment: Moment) -> int | None:
    """Returns a time if the slots have been put off until then."""
    decision = decide(timetable, job.spec, job.cursor, moment.now, moment.grace)
    if later := wait_for_hours(decision, job.spec.catch_up_hours, job.zone, moment.now):
        return later
    if decision.missed:
        missed, reason = decision.missed, decision.reason
        record_not_run(store, job, missed, Status.MISSED, reason, moment.origin, moment.now)
    enqueue(store, job, decision.to_run, moment)
    job.cursor = decision.cursor
    return None


def _admit_boot(store: Store, job: Job, moment: Moment) -> None:
    job.boot, now, spec = moment.boot, moment.now, job.spec
    if job.state == State.PAUSED:
        record_not_run(store, job, Stretch(now, now, 1), Status.SKIPPED, PAUSED, moment.origin, now)
    elif (spec.start or 0) <= now <= (spec.until or now):
        enqueue(store, job, [(now, Trigger.SCHEDULE)], moment)


def enqueue(store: Store, job: Job, slots: list[tuple[int, Trigger]], moment: Moment) -> int | None:
    """Queue these slots as far as the overlap policy lets. Returns the id of the last row."""
    now, origin, run_id = moment.now, moment.origin, None
    load = store.queue.load(job.id) if slots else Load()
    for slot, trigger in slots:
        is_manual = trigger == Trigger.MANUAL
        is_guarded = bool(job.spec.break_after) and not is_manual
        is_open = is_guarded and breaker.open_until(store, job) is not None
        if load.waiting and job.spec.catch_up != "all" and not is_open:
            drop_queued(store, job, Status.SKIPPED, SUPERSEDED, now, only_waiting=True)
            store.queue.release_held(job.id, now)
            load = store.queue.load(job.id)
        verdict = judge(job.spec, trigger, load, moment.workers)
        if is_guarded and not breaker.lets_through(store, job, load.total > 0, now):
            verdict = Verdict(breaker.OPEN)
        if verdict.refusal:
            one = Stretch(slot, slot, 1)
            run_id = record_not_run(
                store, job, one, Status.SKIPPED, verdict.refusal, origin, now, trigger
            )
            continue
        if verdict.replaces:
            reason = "replaced by a newer run"
            drop_queued(store, job, Status.CANCELLED, reason, now)
            load = Load(running=len(stop_running(store, job, reason)))
        line = Line(verdict.at_once, held=load.total >= verdict.at_once)
        due_at = job.timetable().due(slot) if job.spec.jitter and not is_manual else slot
        run_id = store.queue.add(job, origin, slot, trigger, line, due_at, now)
        if run_id is not None:
            late = trigger == Trigger.CATCH_UP
            load = load._replace(queued=load.queued + 1, catching_up=load.catching_up + late)
            detail = {"scheduled_at": format_instant(slot), "trigger": trigger}
            store.events.add(
                now, "run.queued", job.id, job.name, run_id, **detail, behind=line.held or None
            )
    return run_id


def write_off(
    store: Store,
    job: Job,
    timetable: Timetable,
    up_to: int,
    status: Status,
    reason: str,
    origin: str,
    now: int,
) -> None:
    """Move the cursor past every slot up to `up_to`, leaving a row for them."""
    if slots := stretch(timetable, job.cursor, up_to):
        record_not_run(store, job, slots, status, reason, origin, now)
        job.cursor = slots.last


def record_not_run(
    store: Store,
    job: Job,
    slots: Stretch,
    status: Status,
    reason: str,
    origin: str,
    now: int,
    trigger: Trigger = Trigger.SCHEDULE,
) -> int | None:
    """Lengthens the job's last row where that tells the same story, so history is not flooded."""
    run_id: int | None
    last = next(iter(store.history.newest(job.id, limit=1)), None)
    story = (status, reason, origin, job.revision, 1) if job.spec.timed else None
    if last and (last.status, last.reason, last.origin, last.revision, last.attempt) == story:
        run_id = last.id
        store.history.restretch(
            run_id, Stretch(last.slot, slots.last, last.slots + slots.slots), now
        )
        store.pruning.thin_events(job.id, run_id)
        if reason == PAUSED:
            return run_id  # Expected, so not worth an event each time.
    else:
        run_id = store.history.add_not_run(job, origin, trigger, slots, status, reason, now)
    if run_id is not None:
        detail = {"scheduled_at": format_instant(slots.first), "count": slots.slots}
        store.events.add(now, f"run.{status}", job.id, job.name, run_id, **detail, reason=reason)
    return run_id
