"""Which events are worth an alert. Call these in a transaction."""

from cronwise.alerts import pings
from cronwise.alerts.outbox import post, targets, withdraw_repeats
from cronwise.alerts.run_facts import about_run
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.occurrences import in_words
from cronwise.core.model.alerts import PROBLEM_KINDS, Alert, Kind
from cronwise.core.model.events import Event
from cronwise.core.model.run import FAILURES
from cronwise.core.text import counted, printable
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.core.time.durations import rough_duration
from cronwise.core.time.instants import format_instant, parse_instant
from cronwise.engine.workspace import Workspace

_OVERDUE_PER_PASS = 100
_RESTARTS_OVERDUE_TIMER = ("job.added", "job.resumed", "job.rearmed")


def react(space: Workspace, event: Event, job: Job, now: int) -> None:
    kind, detail = event.kind, event.detail
    alert = Alert("", job.name, event.at, event.reason or "", event.run_id)
    pings.react(space, event, job, alert, now)
    if kind == "run.succeeded":
        _on_success(space, job, alert, now)
    elif detail.get("final") or kind == "run.given_up":
        if space.store.standing.superseding(job.id, event.run_id or 0):
            post(space, job, about_run(space, alert), False, now)  # The job is not failing now.
        else:
            _raise(space, job, about_run(space, alert), now)
    elif kind == "run.missed":
        reason = f"{counted(detail.get('count', 1), 'slot')}: {alert.reason}"
        missed = Alert(Kind.MISSED, job.name, event.at, reason)
        _raise(space, job, missed._replace(scheduled_at=detail.get("scheduled_at")), now)
    elif kind == "job.broken":
        _raise(space, job, alert._replace(kind=Kind.FAILED), now)
    elif kind == "job.breaker_opened":
        _raise(space, job, alert._replace(kind=Kind.BREAKER_OPEN), now)
    elif kind == "job.reminder":
        post(space, job, _reminder(job, alert, detail["of_slot"]), False, now)
    elif kind == "job.overdue":
        _raise(space, job, alert._replace(kind=Kind.OVERDUE), now)
    elif kind == "run.stalled":
        _raise(space, job, _stalled(space, alert), now)
    elif kind in _RESTARTS_OVERDUE_TIMER or "expect_every" in detail:
        restart_overdue_timer(space, job, event.at, now)


def _stalled(space: Workspace, alert: Alert) -> Alert:
    if run := space.store.history.get(alert.run or 0):
        alert = alert._replace(attempt=run.attempt, scheduled_at=format_instant(run.slot))
    return alert._replace(kind=Kind.STALLED)


def _reminder(job: Job, alert: Alert, slot: str) -> Alert:
    reason = f"it runs at {in_words(job, parse_instant(slot))} ({job.zone})"
    about = job.option_if_set("description")
    reason += f": {printable(about)}" if about else ""
    return alert._replace(kind=Kind.REMINDER, reason=reason, scheduled_at=slot)


def restart_overdue_timer(space: Workspace, job: Job, since: int, now: int) -> None:
    states = space.store.alert_states
    states.save(job.id, states.get(job.id)._replace(overdue_at=_deadline(job, since, now)))


def _deadline(job: Job, since: int, now: int) -> int | None:
    expected: int | None = job.option_if_set("expect_every")
    return expected and min(since, now) + expected


def _on_success(space: Workspace, job: Job, alert: Alert, now: int) -> None:
    states = space.store.alert_states
    recovered = states.note_success(job.id, alert.at, _deadline(job, alert.at, now))
    newer = space.store.standing.superseding(job.id, alert.run or 0) if recovered else None
    if newer and newer.status in FAILURES:  # The success of an older slot is no recovery.
        states.save(job.id, states.get(job.id)._replace(is_alerting=True))
        recovered = False
    if recovered or targets(space.config, job, "on_success"):
        alert = about_run(space, alert)._replace(
            kind=Kind.RECOVERED if recovered else Kind.SUCCEEDED, reason="a run succeeded"
        )
        if recovered:
            withdraw_repeats(space, job, alert, now)
        post(space, job, alert, recovered, now)


def _raise(space: Workspace, job: Job, alert: Alert, now: int) -> None:
    state = space.store.alert_states.get(job.id)
    is_change = alert.kind in PROBLEM_KINDS and not state.is_alerting
    if is_change:
        space.store.alert_states.save(job.id, state._replace(is_alerting=True))
    post(space, job, alert, is_change, now)


def find_overdue(space: Workspace, now: int) -> None:
    store = space.store
    for job_id in store.alert_states.overdue(now, _OVERDUE_PER_PASS):
        job, state, again = store.jobs.get(job_id), store.alert_states.get(job_id), None
        if job and job.state == State.ACTIVE and (deadline := _deadline(job, now, now)):
            again = max(deadline, now + space.config.fold_alerts)
            length = rough_duration(max(0, now - (state.succeeded_at or job.created_at)))
            store.events.add(
                now, "job.overdue", job.id, job.name, reason=f"no success for {length}"
            )
        store.alert_states.save(job_id, state._replace(overdue_at=again))


def reset_future_times(space: Workspace, now: int) -> None:
    """Reset the deadlines that a wrong clock set far in the future."""
    store, slack = space.store, space.config.fold_alerts + BIG_JUMP
    store.reminders.wake_all()
    store.calendars.make_all_due()
    store.outbox.reset_future_times(now, horizon=now + slack)
    for job in filter(None, map(store.jobs.get, store.alert_states.expecting_after(now + slack))):
        state, deadline = store.alert_states.get(job.id), _deadline(job, now, now)
        if (state.overdue_at or 0) > (deadline or 0) + slack:
            store.alert_states.save(job.id, state._replace(overdue_at=deadline))
