"""Showing each event, once, to the alerts and the metrics. The scheduler knows of neither."""

from collections import Counter
from contextlib import suppress

from cronwise.alerts import rules
from cronwise.alerts.outbox import free_senders, send_due
from cronwise.alerts.reminders import remind_due
from cronwise.background.counters import tally
from cronwise.calendars.polling import next_poll, poll_due
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import Start
from cronwise.store.db.database import StoreUnavailable

_BATCH = 200


def observe(space: Workspace, now: int) -> bool:
    """Process one batch of events in the caller's transaction. Return whether more may remain."""
    store = space.store
    if not store.events.has_unobserved():
        return False
    latest = store.events.latest_id()
    events = store.events.unobserved(_BATCH)
    jobs = store.jobs.these({event.job_id for _, event in events if event.job_id})
    totals: Counter[str] = Counter()
    for _, event in events:
        tally(event, totals)
        if event.kind in ("clock.corrected", "daemon.started"):
            rules.reset_future_times(space, now)
        elif job := jobs.get(event.job_id or 0):
            rules.react(space, event, job, now)
    store.statistics.add_to_totals(totals)
    store.events.mark_observed(events[-1][0] if len(events) == _BATCH else latest)
    return len(events) == _BATCH


def observe_all(space: Workspace) -> None:
    """Whoever deletes events calls this first, in the same transaction."""
    while observe(space, space.clock()):
        pass


def catch_up_with_events(space: Workspace) -> None:
    """Observe a backlog in short transactions, so that `observe_all` then has little to do."""
    if space.store.events.has_unobserved():
        space.in_steps(lambda now: observe(space, now))


def observe_if_possible(space: Workspace) -> None:
    """Update the metrics if the store is writable.

    On a full disk, old totals are better than none.
    """
    with suppress(StoreUnavailable):
        catch_up_with_events(space)


def observers_due_at(space: Workspace, can_send: bool) -> int | None:
    """When `run_observers` next has something to do."""
    store = space.store
    if store.events.has_unobserved():
        return 0
    delivery = store.outbox.next_due() if can_send else None
    times = [
        store.alert_states.next_deadline(),
        delivery if delivery and free_senders(space) > 0 else None,
    ]
    times += [store.reminders.next_due(), next_poll(space) if can_send else None]
    return min((at for at in times if at is not None), default=None)


def run_observers(space: Workspace, runner: str | None) -> list[Start]:
    """Run the observers in one transaction, and return the committed orders for `runner`."""
    with space.store.transaction():
        now = space.clock()
        if abs(now - space.store.clock(now).seen) > BIG_JUMP:
            return []  # The scheduler must record the jump first, to notice if it is undone.
        if not observe(space, now):  # Otherwise a job with an unobserved success looks overdue.
            rules.find_overdue(space, now)
            remind_due(space.store, now)
            observe(space, now)
        orders = send_due(space, runner, now) + poll_due(space, runner, now) if runner else []
        return space.deployment.hand_over(orders)
