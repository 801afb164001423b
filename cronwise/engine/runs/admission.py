"""Accounting for slots: each becomes a queued run, or a row that says why not.

Call these in a transaction, which then holds both the rows and the cursor that moved past them.
"""

from typing import NamedTuple

from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, SlotRange, Status, Trigger
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import next_wait
from cronwise.core.policy.catch_up import decide, postponed_until, why_avoided
from cronwise.core.policy.overlap import Load, Verdict, judge
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.instants import format_instant
from cronwise.engine.runs import breaker
from cronwise.engine.runs.release import release_held
from cronwise.engine.runs.transitions import drop_queued, stop_running
from cronwise.engine.runs.unrun_slots import account_as_not_run, record_not_run
from cronwise.host.config import Config
from cronwise.store.history import UnrunRow
from cronwise.store.queue import Placement, Request
from cronwise.store.store import Store

_PAUSED = Cause(CauseKind.PAUSED)
_UNTIL_FIRST_POLL = 500


class Moment(NamedTuple):
    """The circumstances that are the same for every job of one transaction."""

    now: int
    origin: Origin
    config: Config
    zone: str | None = None  # None in a cluster, whose machines may differ.
    boot: str | None = None
    variables: str | None = None  # Those of a manual request.
    idle: set[int] | None = None  # Jobs that are known to have no unfinished run.


def admit(store: Store, job: Job, timetable: Timetable, moment: Moment) -> None:
    """Admit the job's due slots, and set the time when it is next due."""
    if job.state not in LIVE:
        return
    now, old_cursor = moment.now, job.cursor
    resuming = job.paused_until is not None and job.paused_until <= now
    if job.state == State.PAUSED:
        paused_to = min(now, job.paused_until or now)
        account_as_not_run(store, job, paused_to, Status.SKIPPED, _PAUSED, moment.origin, now)
    if resuming:
        job.state, job.paused_until = State.ACTIVE, None
        store.events.add(now, "job.resumed", job.id, job.name, reason="its pause ran out")
    postponed_to = (
        _admit_slots(store, job, timetable, moment) if job.state == State.ACTIVE else None
    )
    if moment.boot and job.boot not in (None, moment.boot):
        _admit_boot(store, job, moment)
    if is_in_new_zone := moment.zone and job.system_zone not in (None, moment.zone):
        # As with a new schedule, slots that are already past in the new zone do not run.
        cause = Cause(CauseKind.ZONE_CHANGED)
        account_as_not_run(store, job, now, Status.MISSED, cause, moment.origin, now)
        job.cursor, job.system_zone = max(job.cursor, now), moment.zone
        timetable = job.timetable()
    if job.spec.avoid and (is_in_new_zone or job.avoided is None):  # Its row may have been lost.
        job.calendar_id, job.avoided = store.calendars.find_or_add(job.spec.avoid, job.zone)

    job.plan(timetable)
    if postponed_to is not None and job.due_at is not None and job.due_at <= now:
        job.due_at = min(postponed_to, timetable.due_after(now) or postponed_to)
    store.jobs.advance(job, old_cursor)
    if resuming:
        store.jobs.save(job)


def _admit_slots(store: Store, job: Job, timetable: Timetable, moment: Moment) -> int | None:
    """Admit the due slots. If they are postponed instead, return the time to try again."""
    if job.spec.avoid and job.avoided is None:
        return moment.now + _UNTIL_FIRST_POLL
    decision = decide(timetable, job.spec, job.cursor, moment.now, moment.config.grace)
    if later := postponed_until(decision, timetable, job.spec.catch_up_hours, job.zone, moment.now):
        return later
    if decision.missed and decision.cause:
        row = UnrunRow(moment.origin, Trigger.SCHEDULE, Status.MISSED, decision.cause)
        record_not_run(store, job, decision.missed, row, moment.now)
    for slots in decision.avoided:
        _skip(store, job, slots, Trigger.SCHEDULE, why_avoided(timetable, slots.first), moment)
    enqueue(store, job, decision.to_run, moment)
    job.cursor = decision.cursor
    return None


def _admit_boot(store: Store, job: Job, moment: Moment) -> None:
    job.boot, now, spec = moment.boot, moment.now, job.spec
    if job.state == State.PAUSED:
        _skip(store, job, SlotRange(now, now, 1), Trigger.SCHEDULE, _PAUSED, moment)
    elif (spec.start or 0) <= now <= (spec.until or now):
        enqueue(store, job, [(now, Trigger.SCHEDULE)], moment)


def _skip(
    store: Store, job: Job, slots: SlotRange, trigger: Trigger, cause: Cause, moment: Moment
) -> int | None:
    row = UnrunRow(moment.origin, trigger, Status.SKIPPED, cause)
    return record_not_run(store, job, slots, row, moment.now)


def enqueue(
    store: Store, job: Job, slots: list[tuple[int, Trigger]], moment: Moment, alone: bool = False
) -> int | None:
    """Queues these slots as far as the policies allow. Returns the id of the last row.

    With `alone`, the runs start no other job.
    """
    now, origin, spec, run_id = moment.now, moment.origin, job.spec, None
    if moment.idle and job.id in moment.idle:
        moment.idle.remove(job.id)
        load = Load()
    else:
        load = store.queue.load(job.id) if slots else Load()
    for slot, trigger in slots:
        is_manual = trigger == Trigger.MANUAL
        if _queue_is_full(store, spec, moment.config):
            verdict = Verdict(Cause(CauseKind.QUEUE_FULL))
        else:
            has_breaker, workers = bool(spec.break_after) and not is_manual, moment.config.workers
            verdict, load = apply_overlap_policy(
                store, job, spec, trigger, has_breaker, load, workers, now
            )
        if verdict.refusal:
            run_id = _skip(store, job, SlotRange(slot, slot, 1), trigger, verdict.refusal, moment)
            continue
        is_held, wait = load.total + load.backfill_or_nested >= verdict.at_once, next_wait(spec)
        state = RunState.HELD if is_held else RunState.WAITING if wait else RunState.READY
        due_at = now if is_manual else job.timetable().due(slot) if spec.jitter else slot
        request = Request(
            origin, slot, trigger, None if alone else job.id, variables=moment.variables
        )
        run_id = store.queue.add(job, request, Placement(state, verdict.at_once, wait), due_at, now)
        if run_id is not None:
            late = trigger == Trigger.CATCH_UP
            load = load._replace(queued=load.queued + 1, catching_up=load.catching_up + late)
            detail = {"scheduled_at": format_instant(slot), "trigger": trigger}
            store.events.add(
                now, "run.queued", job.id, job.name, run_id, **detail, behind=is_held or None
            )
    return run_id


def apply_overlap_policy(
    store: Store,
    job: Job,
    spec: JobSpec,
    trigger: Trigger,
    has_breaker: bool,
    load: Load,
    workers: int,
    now: int,
) -> tuple[Verdict, Load]:
    """Judges a new run by the overlap policy and the breaker.

    It drops the runs that the new one replaces, and releases those that may run beside it.
    """
    is_open = has_breaker and breaker.open_until(store, job) is not None
    if load.waiting and spec.catch_up != "all" and not is_open:
        drop_queued(store, job, Status.SKIPPED, Cause(CauseKind.SUPERSEDED), now, _is_superseded)
        load = store.queue.load(job.id)
    verdict = judge(spec, trigger, load, workers)
    if has_breaker and not breaker.allows_run(store, job, load.total > 0, now):
        verdict = Verdict(Cause(CauseKind.BREAKER_OPEN))
    if verdict.at_once > 1 and (load.queued or load.backfill_or_nested):
        release_held(store, job.id, workers, now)  # The new run must not overtake any.
    if verdict.replaces:
        cause = Cause(CauseKind.REPLACED)
        drop_queued(store, job, Status.CANCELLED, cause, now, _counts_for_overlap)
        stop_running(store, job, cause, _counts_for_overlap)
        load = store.queue.load(job.id)
    return verdict, load


def _counts_for_overlap(run: Run) -> bool:
    return run.state != RunState.JOINING and not run.origin.is_backfill_or_nested


def _is_superseded(run: Run) -> bool:
    return _counts_for_overlap(run) and run.state in (RunState.WAITING, RunState.CHECKING)


def _queue_is_full(store: Store, spec: JobSpec, config: Config) -> bool:
    if config.max_queue_length is None:
        return False
    excess = store.queue.totals().queued + 1 - config.max_queue_length
    if excess <= 0 or config.max_starts_per_second:
        return excess > 0
    # Those that a free worker is about to take are not waiting.
    free = max(0, config.workers - store.queue.busy_workers())
    return excess > min(free, store.lanes.count_plain(free) + (not spec.resource))
