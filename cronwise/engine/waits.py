"""Runs that wait without a worker: for a retry's delay or for `--needs`, and then for `--when`.

Call these in a transaction.
"""

from contextlib import suppress

from cronwise.core.jobs.spec import JobSpec, decode_spec
from cronwise.core.model.run import Outcome, Status, Wait
from cronwise.core.text import listed
from cronwise.core.time.durations import MINUTE, SECOND, format_duration
from cronwise.engine.orders import run_facts, task_order
from cronwise.engine.runs.transitions import PAST_TIMEOUT, finish, move_on, stop_run
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.flows import decode_values
from cronwise.store.queue import Ready
from cronwise.store.store import Store

_RUNS_A_PASS = 200
_TRIES_AT_ONCE = 16
_SHORTEST_TRY, _LONGEST_TRY = 2 * SECOND, 2 * MINUTE
_SHORTEST_PAUSE, _LONGEST_PAUSE = SECOND, 30 * SECOND


def look_at_waiting(
    space: Workspace, runner: str, now: int, among: list[int] | None = None
) -> list[Start]:
    """Let go of those whose wait is over. Returns the orders that try the others' conditions."""
    store = space.store
    orders: list[Start] = []
    room = _TRIES_AT_ONCE - sum(task.run_id is not None for task in store.tasks.all())
    for run in store.waiting.due(now, _RUNS_A_PASS, among):
        spec = _readable(run.definition)
        if run.waits_for == Wait.FLOW:
            store.waiting.look_at(run.id, None)
            stop_run(store, run.id, PAST_TIMEOUT, now)
        elif run.waits_for == Wait.NEEDS and _still_needs(store, run, spec, now):
            continue
        elif not spec.when:
            store.waiting.release(run.id, now)
        elif len(orders) >= room:
            store.waiting.look_at(run.id, now + _SHORTEST_PAUSE // 4)
        else:
            left = store.waiting.since(run.id, now) + spec.when_timeout - now
            store.waiting.look_at(run.id, None)
            facts = run_facts(space, run, decode_values(run.inputs))
            facts[RUN_KEY_VARIABLE] += "-when"
            number = store.tasks.add(runner, run_id=run.id)
            timeout = min(max(left, _SHORTEST_TRY), _LONGEST_TRY)
            orders.append(task_order(space, number, spec, spec.when, facts, timeout))
    return orders


def unmet_needs(store: Store, spec: JobSpec, now: int) -> dict[str, int | None]:
    """The jobs that have not succeeded recently enough, each with when it last did."""
    successes = {name: _last_success(store, name) for name in spec.needs}
    return {name: at for name, at in successes.items() if not at or at < now - spec.needs_within}


def _last_success(store: Store, name: str) -> int | None:
    if (job := store.jobs.named(name)) is None:
        return None
    run = store.history.latest_among(job.id, [Status.SUCCEEDED])
    # The history may have been pruned, and alerting's note of it lags a little.
    return (
        max((run and run.finished_at) or 0, store.alert_states.get(job.id).succeeded_at or 0)
        or None
    )


def _still_needs(store: Store, run: Ready, spec: JobSpec, now: int) -> bool:
    unmet = unmet_needs(store, spec, now)
    was_waiting = any(each.kind == "run.needs" for each in store.events.about(run.job_id, run.id))
    if unmet:
        # A success wakes it. It looks again only to lend its priority to new runs.
        store.waiting.look_at(run.id, now + _LONGEST_PAUSE)
        store.flows.note(run.id)
    if unmet and not was_waiting:
        reason = f"a success of {listed(list(unmet))} within {format_duration(spec.needs_within)}"
        store.events.add(now, "run.needs", run.job_id, run.job, run.id, reason=reason)
    elif was_waiting and not unmet:
        store.events.add(now, "run.needs_met", run.job_id, run.job, run.id)
    return bool(unmet)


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
