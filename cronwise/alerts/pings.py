"""Which events are pinged, so that each start gets one end. Call these in a transaction.

An attempt and its automatic retries count as one run: the first sends the start, and the last the
end. A retry by hand is a run of its own, since the one before it has sent its end.
"""

from cronwise.alerts.outbox import target_for, targets
from cronwise.alerts.ping_protocols import is_success, takes_starts
from cronwise.alerts.run_facts import about_run
from cronwise.core.jobs.job import Job
from cronwise.core.model.alerts import Alert, Kind, Target
from cronwise.core.model.events import Event
from cronwise.core.model.run import FAILURES, UNFINISHED, VERDICTS, Run, Status
from cronwise.engine.workspace import Workspace
from cronwise.store.outbox import Delivery
from cronwise.store.store import Store

_ENDINGS = {f"run.{status}" for status in Status if status not in UNFINISHED}
_MOST_WAITING = 16  # For a target that works. Past this, it cannot keep up with its job.


def react(space: Workspace, event: Event, job: Job, alert: Alert, now: int) -> None:
    for url in targets(space.config, job, "ping"):
        ping = _ping_for(space, event, alert)
        if ping and not takes_starts(url):
            ping = None if ping.kind == Kind.STARTED else ping._replace(rid=None)
        if ping:
            _queue(space.store, target_for(job, "ping", url), ping, now)


def _ping_for(space: Workspace, event: Event, alert: Alert) -> Alert | None:
    if event.kind == "job.broken":
        return alert._replace(kind=Kind.FAILED)
    is_start = event.kind == "run.started"
    is_end = event.kind in _ENDINGS and event.detail.get("final", True)
    run = space.store.history.get(event.run_id or 0) if is_start or is_end else None
    if run is None:
        return None
    attempts = _attempts_up_to(space.store, run)
    first = attempts[0]
    if is_start:
        # A run that never reached its runner is requeued, and then starts again.
        is_first = run.id == first.id and _start_events(space.store, run)[:1] == [event]
        return alert._replace(kind=Kind.STARTED, rid=_rid(space, first)) if is_first else None
    if not _began(space.store, first):
        return _end(space, attempts, alert) if run.status in VERDICTS else None
    rid = None if _started_without_rid(space.store, first) else _rid(space, first)
    return _end(space, attempts, alert)._replace(rid=rid)


def _end(space: Workspace, attempts: list[Run], alert: Alert) -> Alert:
    last = attempts[-1]
    if last.status == Status.SUCCEEDED:
        return about_run(space, alert)._replace(kind=Kind.SUCCEEDED, reason="a run succeeded")
    if last.status in FAILURES:
        return about_run(space, alert)
    if last.started_at is None and len(attempts) > 1:  # The failure before it has the log.
        reason = f"its retry was {last.status}: {alert.reason}"
        return about_run(space, alert._replace(run=attempts[-2].id, reason=reason))
    return about_run(space, alert)._replace(kind=Kind.CANCELLED)


def _attempts_up_to(store: Store, run: Run) -> list[Run]:
    """The run, after the attempts of which it is an automatic retry."""
    attempts = [run]
    for earlier in reversed(store.history.attempts(run) if run.attempt > 1 else []):
        if earlier.attempt < run.attempt:
            if attempts[0].by_hand or earlier.status not in FAILURES:
                break
            attempts.insert(0, earlier)
    return attempts


def _rid(space: Workspace, first: Run) -> str:
    import uuid  # Few daemons need it.

    name = f"cronwise:{space.store.instance}/{first.id}/{first.trace}"
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


def _began(store: Store, run: Run) -> bool:
    """A run that was handed to a runner has sent its start, even if no process followed."""
    return run.started_at is not None or bool(_start_events(store, run))


def _start_events(store: Store, run: Run) -> list[Event]:
    return [each for each in store.events.about(run.job_id, run.id) if each.kind == "run.started"]


def _started_without_rid(store: Store, run: Run) -> bool:
    """Whether an earlier release sent its start, which an end with a `rid` would leave open."""
    return any(
        each.alert.kind == Kind.STARTED and each.alert.run == run.id and not each.alert.rid
        for each in store.outbox.of_job(run.job_id)
    )


def _queue(store: Store, target: Target, ping: Alert, now: int) -> None:
    store.outbox.add(target, ping, now, held=False, tries=0)
    deliveries = store.outbox.to(target)
    unsent = [each for each in deliveries if each.state != "sent"]
    is_backed_up = len(unsent) > _MOST_WAITING or any(each.tries for each in unsent)
    sent = [each for each in deliveries if each.state == "sent"]
    store.outbox.delete(sent + (_outdated(unsent) if is_backed_up else []))


def _outdated(unsent: list[Delivery]) -> list[Delivery]:
    """The pings of ended runs of which the target has heard nothing.

    The latest success and the latest failure among them are kept.
    """
    untried = [each for each in unsent if each.state == "pending" and not each.tries]
    starts = {each.alert.rid: each for each in untried if each.alert.kind == Kind.STARTED}
    ends = [
        each
        for each in untried
        if each.alert.kind != Kind.STARTED and (each.alert.rid is None or each.alert.rid in starts)
    ]
    latest = {is_success(each.alert): each.id for each in ends}
    old = [each for each in ends if each.id not in latest.values()]
    return old + [starts[each.alert.rid] for each in old if each.alert.rid]
