"""Runs that wait without a worker: for a retry's delay, and then for `--when`.

Call these in a transaction.
"""

from contextlib import suppress

from cronwise.core.durations import MINUTE, SECOND, format_duration
from cronwise.core.run import Outcome, Status
from cronwise.core.spec import JobSpec, decode_spec
from cronwise.operations.dispatch import errand_order, run_facts
from cronwise.operations.endings import finish, move_on
from cronwise.operations.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.store import Store

_RUNS_A_PASS = 200
_TRIES_AT_ONCE = 16
_SHORTEST_TRY, _LONGEST_TRY = 2 * SECOND, 2 * MINUTE
_SHORTEST_PAUSE, _LONGEST_PAUSE = SECOND, 30 * SECOND


def look_at_waiting(
    space: Workspace, runner: str, now: int, job_id: int | None = None
) -> list[Start]:
    """Let go of those whose wait is over. Returns the orders that try the others' conditions."""
    store = space.store
    orders: list[Start] = []
    room = _TRIES_AT_ONCE - sum(errand.run_id is not None for errand in store.errands.all())
    for run in store.waiting.due(now, _RUNS_A_PASS, job_id):
        spec = _readable(run.definition)
        if not spec.when:
            store.waiting.release(run.id, now)
        elif len(orders) >= room:
            store.waiting.look_at(run.id, now + _SHORTEST_PAUSE // 4)
        else:
            left = store.waiting.since(run.id, now) + spec.when_timeout - now
            store.waiting.look_at(run.id, None)
            facts = run_facts(space, run)
            facts[RUN_KEY_VARIABLE] += "-when"
            number = store.errands.add(runner, run_id=run.id)
            timeout = min(max(left, _SHORTEST_TRY), _LONGEST_TRY)
            orders.append(errand_order(space, number, spec, spec.when, facts, timeout))
    return orders


def condition_tried(store: Store, run_id: int, trouble: str | None, now: int) -> None:
    run = store.history.get(run_id)
    job = store.jobs.get(run.job_id) if run else None
    if run is None or job is None or run.status != Status.QUEUED:
        return
    spec, waited = _readable(job.definition), now - store.waiting.since(run.id, now)
    was_waiting = any(each.kind == "run.waiting" for each in store.events.about(job.id, run.id))
    if trouble is None or not spec.when:
        store.waiting.release(run.id, now)
        if was_waiting:
            store.events.add(now, "run.condition_met", job.id, job.name, run.id)
    elif waited >= spec.when_timeout:
        # Only after a try, so that a machine which slept through the time still gets one.
        reason = f"--when did not succeed within {format_duration(spec.when_timeout)}: {trouble}"
        finish(store, run, Outcome(Status.SKIPPED, now, reason), now)
        move_on(store, job.id, job.name, now)
    else:
        pause = min(max(waited // 4, _SHORTEST_PAUSE), _LONGEST_PAUSE, spec.when_timeout - waited)
        store.waiting.look_at(run.id, now + pause)
        if not was_waiting:
            reason = f"--when has yet to succeed: {trouble}"
            store.events.add(now, "run.waiting", job.id, job.name, run.id, reason=reason)


def _readable(definition: str) -> JobSpec:
    """A damaged one waits for nothing, and fails where it is claimed."""
    with suppress(ValueError):
        return decode_spec(definition)
    return JobSpec()
