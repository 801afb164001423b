"""The outbox: folding alerts into it, and handing them to a runner until they arrive.

Call these in a transaction.
"""

import os
from zlib import crc32

from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.alerts import (
    CHANNELS,
    MAX_REMINDERS,
    PROBLEM_KINDS,
    RUN_FAILURES,
    Alert,
    Kind,
    Target,
    send_at,
)
from cronwise.core.model.task import OrderId, TaskFailure, TaskKind
from cronwise.core.options.failure_kinds import NOBODY
from cronwise.core.text import to_bytes
from cronwise.core.time.durations import MINUTE, SECOND
from cronwise.core.time.instants import parse_instant
from cronwise.core.urls import masked_url
from cronwise.engine.orders import module_task_order, shell_task_order
from cronwise.engine.workspace import Workspace
from cronwise.host.accounts import own_home
from cronwise.host.config import Config
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.outbox import Delivery

_MAX_CONCURRENT_DELIVERIES = 8
_TIMEOUT = MINUTE
_LONGEST_PAUSE = 5 * MINUTE
# Retry a URL for a day, but a hook for an hour, since each try may have side effects. Routine
# alerts soon go out of date.
_TRIES = {"notify": 300, "on_failure": 20, "on_success": 6, "on_remind": 6, "ping": 6}
_URL_CHANNELS = ("notify", "ping")
_ROUTINE_CHANNELS = ("ping", "on_success")


def targets(config: Config, job: Job | None, channel: str) -> list[str]:
    """The job's own URLs or hook, or else those in `config.toml`."""
    found = _own(job, channel) or getattr(config, channel, None) or []
    return [found] if isinstance(found, str) else [each for each in found if each != NOBODY]


def _own(job: Job | None, channel: str) -> str | list[str] | None:
    return job.option_if_set(channel) if job else None


def post(space: Workspace, job: Job, alert: Alert, is_change: bool, now: int) -> None:
    """Queue the alert for each target of its kind.

    `is_change` means that the job's alert state has just changed.
    """
    for channel, kinds in CHANNELS.items():
        if alert.kind in kinds:
            for address in targets(space.config, job, channel):
                target = target_for(job, channel, address)
                if alert.kind == Kind.REMINDER:
                    _add_reminder(space, target, alert, now)
                else:
                    _fold_in(space, target, alert, is_change, now)


def _add_reminder(space: Workspace, target: Target, alert: Alert, now: int) -> None:
    """Queue a reminder. Reminders are never merged, so the oldest go if a target is down."""
    outbox = space.store.outbox
    similar = [each for each in outbox.to(target) if each.alert.kind == Kind.REMINDER]
    pending = [each for each in similar if each.state == "pending"]
    outbox.delete([each for each in similar if each.state == "sent"] + pending[: 1 - MAX_REMINDERS])
    outbox.add(target, alert, now, held=False, tries=0)


def target_for(job: Job, channel: str, address: str) -> Target:
    return Target(job.id, channel, _fingerprint(address))


def _fingerprint(address: str) -> int:
    return crc32(to_bytes(address))


def _fold_in(space: Workspace, target: Target, alert: Alert, is_change: bool, now: int) -> None:
    outbox, window = space.store.outbox, space.config.fold_alerts
    window = 0 if target.channel in _ROUTINE_CHANNELS else window
    deliveries = outbox.to(target)
    similar = [each for each in deliveries if _family(each.alert.kind) == _family(alert.kind)]
    unsent = [each for each in similar if each.state == "pending"]
    sent = [each.due_at for each in similar if each.state != "pending"]
    due_at = send_at(sent, is_change, window, now)
    held = due_at > now and all(each.held for each in unsent)
    # The new alert inherits the backoff, but keeps at least half of its own tries.
    tries = min(max([0, *(each.tries for each in unsent)]), _TRIES[target.channel] // 2)
    if unsent:
        due_at = unsent[0].due_at if tries else min(due_at, unsent[0].due_at)
    stale = [each for each in deliveries if _is_stale(each, alert, window, now)]
    outbox.delete(unsent + stale)
    repeats = alert.repeats + sum(each.alert.repeats for each in unsent)
    outbox.add(target, alert._replace(repeats=repeats), due_at, held, tries)


def _family(kind: str) -> str:
    return Kind.FAILED if kind in RUN_FAILURES else kind


def _is_stale(delivery: Delivery, new_alert: Alert, window: int, now: int) -> bool:
    """Whether a delivery can be deleted, as `new_alert` outdates it or it was sent long ago.

    A first report of a failure is still delivered after a recovery.
    """
    if delivery.state != "pending":
        return delivery.state == "sent" and delivery.due_at <= now - window
    if delivery.alert.kind == Kind.RECOVERED:
        return new_alert.kind in PROBLEM_KINDS and bool(delivery.tries or delivery.held)
    return (
        new_alert.kind == Kind.RECOVERED and delivery.alert.kind in PROBLEM_KINDS and delivery.held
    )


def withdraw_repeats(space: Workspace, job: Job, new_alert: Alert, now: int) -> None:
    """Delete the held repeats that a recovery outdates, even for targets not sent recoveries."""
    outbox = space.store.outbox
    held = [each for each in outbox.of_job(job.id) if each.state == "pending"]
    outbox.delete([each for each in held if _is_stale(each, new_alert, 0, now)])


def free_senders(space: Workspace) -> int:
    return _MAX_CONCURRENT_DELIVERIES - space.store.tasks.count(TaskKind.DELIVERY)


def send_due(space: Workspace, runner: str, now: int, job_id: int | None = None) -> list[Start]:
    store, free = space.store, free_senders(space)
    orders: list[Start] = []
    while len(orders) < free and (delivery := store.outbox.take_next(now, job_id)):
        job = store.jobs.get(delivery.target.job_id)
        if delivery.alert.kind == Kind.REMINDER and not _is_still_upcoming(
            job, delivery.alert, now
        ):
            store.outbox.delete([delivery])
        elif address := _address(space, job, delivery):
            task_id = store.tasks.add(runner, TaskKind.DELIVERY, delivery.id)
            orders.append(_order(space, task_id, job, delivery, address))
        else:
            _drop(space, job, delivery, "its target was removed", now)
    return orders


def _is_still_upcoming(job: Job | None, reminder: Alert, now: int) -> bool:
    if job is None or job.problem() or not reminder.scheduled_at:
        return False
    slot = parse_instant(reminder.scheduled_at)
    if slot + MINUTE < now:  # The minute is for a very short notice.
        return False
    is_paused = job.state == State.PAUSED and slot <= (job.paused_until or slot)
    return job.state != State.CANCELLED and not is_paused and job.timetable().unavoided().has(slot)


def _address(space: Workspace, job: Job | None, delivery: Delivery) -> str | None:
    """The address to send to.

    If it was removed, the job's last address is used, so that correcting a URL releases the waiting
    alerts.
    """
    found = targets(space.config, job, delivery.target.channel)
    same = [each for each in found if _fingerprint(each) == delivery.target.fingerprint]
    return next(reversed(same or found), None)


def _order(
    space: Workspace, task_id: OrderId, job: Job | None, delivery: Delivery, address: str
) -> Start:
    channel, alert, key = delivery.target.channel, delivery.alert, f"alert-{delivery.id}"
    if channel in _URL_CHANNELS:
        message = [channel, address, alert]
        return module_task_order(space, task_id, "cronwise.alerts", message, key, _TIMEOUT)
    spec = job.spec if job and _own(job, channel) else JobSpec(cwd=own_home())
    facts = {RUN_KEY_VARIABLE: f"{space.store.instance}-{key}"}
    facts |= alert.variables(os.uname().nodename)
    return shell_task_order(space, task_id, spec, address, facts, _TIMEOUT)


def delivery_tried(
    space: Workspace, delivery_id: int, failure: TaskFailure | None, now: int
) -> None:
    store = space.store
    delivery = store.outbox.get(delivery_id)
    job = store.jobs.get(delivery.target.job_id) if delivery else None
    if delivery is None or job is None:
        return
    channel = delivery.target.channel
    if failure is None:
        store.outbox.mark_sent(delivery, now)
        if channel not in _ROUTINE_CHANNELS:
            _announce(space, job, delivery, "alert.sent", None, now)
        return
    # Our sender's last line is the whole error. For a hook, the exit status matters too.
    error = (channel in _URL_CHANNELS and failure.last_line) or str(failure)
    if delivery.tries + 1 >= _TRIES[channel]:
        _drop(space, job, delivery, error, now)
        return
    pause = min(SECOND * 2 ** min(delivery.tries, 10), _LONGEST_PAUSE)
    store.outbox.try_again(delivery, now + pause, error)
    if not delivery.tries:
        _announce(space, job, delivery, "alert.delayed", error, now)


def _drop(space: Workspace, job: Job | None, delivery: Delivery, reason: str, now: int) -> None:
    space.store.outbox.delete([delivery])
    if job:
        _announce(space, job, delivery, "alert.dropped", reason, now)


def _announce(
    space: Workspace, job: Job, delivery: Delivery, kind: str, reason: str | None, now: int
) -> None:
    to, alert = describe_target(space, job, delivery), delivery.alert
    space.store.events.add(
        now, kind, job.id, job.name, alert=alert.kind, to=to, of_run=alert.run, reason=reason
    )


def describe_target(space: Workspace, job: Job, delivery: Delivery) -> str:
    channel = delivery.target.channel
    if channel in _URL_CHANNELS and (url := _address(space, job, delivery)):
        return masked_url(url)
    return f"--{channel.replace('_', '-')}"
