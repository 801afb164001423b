"""Checking whether the runs in the `waiting` state can stop waiting.

Call these in a transaction. `core/model/waits.py` lists the kinds of wait.
"""

from collections.abc import Callable
from contextlib import suppress

from cronwise.core.jobs.spec import JobSpec, decode_spec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Outcome, Run, Status
from cronwise.core.model.run_state import RunState, Transition
from cronwise.core.model.task import TaskFailure, TaskKind
from cronwise.core.model.waits import Wait, known_wait, next_wait
from cronwise.core.policy.checks import CheckLimit
from cronwise.core.text import listed
from cronwise.core.time.durations import MINUTE, SECOND, format_duration
from cronwise.engine.orders import run_facts, shell_task_order, with_variables_of
from cronwise.engine.runs.transitions import finish
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.queue import Ready
from cronwise.store.store import Store
from cronwise.store.values import decode_values

_RUNS_PER_PASS = 200
_SHORTEST_CHECK, _LONGEST_CHECK = 2 * SECOND, 2 * MINUTE
_SHORTEST_PAUSE, _LONGEST_PAUSE = SECOND, 30 * SECOND


def check_waiting_runs(
    space: Workspace, runner: str, now: int, among: list[int] | None = None
) -> list[Start]:
    """Ends the waits that are over. Returns the orders that check other runs' `--when`."""
    store, checker = space.store, _WaitChecker(space, runner, now)
    for run in store.waiting.due(now, _RUNS_PER_PASS, among, CheckLimit.given(checker.checks)):
        if run.state == RunState.SUBFLOW:
            store.waiting.clear_timeout(run.id)
            store.states.ask_to_stop(run.id, Cause(CauseKind.TIMEOUT))
            continue
        spec, wait = _readable(run.definition), known_wait(run.waits_for)
        while wait in _IS_OVER and _IS_OVER[wait](checker, run, spec):
            wait = next_wait(spec, after=wait)
        if wait not in _IS_OVER:
            _end_wait(store, run.id, now)
    return checker.orders


def next_check_at(store: Store) -> int | None:
    """When `check_waiting_runs` next has work, unless a check of `--when` ends before then."""
    return store.waiting.next_look(CheckLimit.given(store.tasks.checks_by_job()))


class _WaitChecker:
    """Each method returns whether a wait is over, and schedules the next check if it is not."""

    def __init__(self, space: Workspace, runner: str, now: int) -> None:
        self._space, self._runner, self._now = space, runner, now
        self.checks = space.store.tasks.checks_by_job()
        self.orders: list[Start] = []

    def delay_has_passed(self, run: Ready, spec: JobSpec) -> bool:
        return True  # The run is not checked before its delay has passed.

    def needs_are_met(self, run: Ready, spec: JobSpec) -> bool:
        store, now = self._space.store, self._now
        unmet = unmet_needs(store, spec, now)
        was_waiting = _has_event(store, run, "run.needs")
        if unmet:
            # A success wakes the run. It is rechecked only so that new runs inherit its priority.
            _keep_waiting(store, run.id, Wait.NEEDS, now + _LONGEST_PAUSE)
        if unmet and not was_waiting:
            within = format_duration(spec.needs_within)
            reason = f"a success of {listed(list(unmet))} within {within}"
            store.events.add(now, "run.needs", run.job_id, run.job, run.id, reason=reason)
        elif was_waiting and not unmet:
            store.events.add(now, "run.needs_met", run.job_id, run.job, run.id)
        return not unmet

    def has_no_condition(self, run: Ready, spec: JobSpec) -> bool:
        """If the job has `--when`, start a task whose result goes to `condition_checked`."""
        space, store, now = self._space, self._space.store, self._now
        if not spec.when:
            return True
        if CheckLimit.given(self.checks).applies_to(run.job_id):
            if run.waits_for != Wait.CONDITION:  # Otherwise it stays due, and keeps its place.
                _keep_waiting(store, run.id, Wait.CONDITION, now)
            return False
        self.checks[run.job_id] += 1
        since = min(now, run.waiting_since or now)
        store.states.apply(Transition.CHECK, run.id, waits_for=Wait.CONDITION, waiting_since=since)
        facts = run_facts(space, run, spec, decode_values(run.inputs))
        facts[RUN_KEY_VARIABLE] += "-when"
        task_id = store.tasks.add(self._runner, TaskKind.CONDITION, run.id)
        timeout = min(max(since + spec.when_timeout - now, _SHORTEST_CHECK), _LONGEST_CHECK)
        order = shell_task_order(space, task_id, spec, spec.when, facts, timeout)
        self.orders.append(with_variables_of(run, order))
        return False


_IS_OVER: dict[Wait | None, Callable[[_WaitChecker, Ready, JobSpec], bool]] = {
    Wait.NEEDS: _WaitChecker.needs_are_met,
    Wait.RETRY: _WaitChecker.delay_has_passed,
    Wait.CONDITION: _WaitChecker.has_no_condition,
}


def unmet_needs(store: Store, spec: JobSpec, now: int) -> dict[str, int | None]:
    """The jobs that have not succeeded recently enough, each with when it last did."""
    successes = {name: _last_success(store, name) for name in spec.needs}
    return {name: at for name, at in successes.items() if not at or at < now - spec.needs_within}


def _last_success(store: Store, name: str) -> int | None:
    if (job := store.jobs.named(name)) is None:
        return None
    # The history may have been pruned, and the alerts' record of it lags a little.
    recorded = store.alert_states.get(job.id).succeeded_at
    return max(store.standing.last_success_at(job.id) or 0, recorded or 0) or None


def condition_checked(store: Store, run_id: int, failure: TaskFailure | None, now: int) -> None:
    run = store.history.get(run_id)
    job = store.jobs.get(run.job_id) if run else None
    if run is None or job is None or run.state != RunState.CHECKING:
        return
    spec, waited = _readable(job.definition), max(0, now - (run.waiting_since or now))
    was_waiting = _has_event(store, run, "run.waiting")
    if failure is None or not spec.when:
        _end_wait(store, run.id, now)
        if was_waiting:
            store.events.add(now, "run.condition_met", job.id, job.name, run.id)
    elif waited >= spec.when_timeout:
        # Time out only after a check, so that a machine that was asleep still checks once.
        cause = Cause(CauseKind.CONDITION_NOT_MET, str(failure), spec.when_timeout)
        status = Status.FAILED if spec.when_timeout_action == "fail" else Status.SKIPPED
        finish(store, run, Outcome(status, now, cause), now)
    else:
        pause = min(max(waited // 4, _SHORTEST_PAUSE), _LONGEST_PAUSE, spec.when_timeout - waited)
        _keep_waiting(store, run.id, Wait.CONDITION, now + pause)
        if not was_waiting:
            reason = f"its condition has yet to succeed: {failure}"
            store.events.add(now, "run.waiting", job.id, job.name, run.id, reason=reason)


def condition_not_checked(store: Store, run_id: int, again_at: int) -> None:
    """Reschedule a check that no worker took. It does not count as a failed check."""
    if (run := store.history.get(run_id)) and run.state == RunState.CHECKING:
        _keep_waiting(store, run.id, Wait.CONDITION, again_at)


def _keep_waiting(store: Store, run_id: int, wait: Wait, look_at: int) -> None:
    store.states.apply(Transition.KEEP_WAITING, run_id, waits_for=wait, look_at=look_at)


def _end_wait(store: Store, run_id: int, now: int) -> None:
    store.states.apply(Transition.END_WAIT, run_id, waits_for=None, ready_at=now)


def _has_event(store: Store, run: Ready | Run, kind: str) -> bool:
    return any(event.kind == kind for event in store.events.about(run.job_id, run.id))


def _readable(definition: str) -> JobSpec:
    """A damaged definition waits for nothing, and its run fails when it is claimed."""
    with suppress(ValueError):
        return decode_spec(definition)
    return JobSpec()
