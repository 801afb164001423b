"""The outbox: folding alerts into it, and handing them to a runner until they arrive.

Call these in a transaction.
"""

import os
from zlib import crc32

from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.alerts import (
    CHANNELS,
    MOST_REMINDERS,
    RUN_FAILURES,
    TROUBLES,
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

_AT_ONCE = 8
_TIMEOUT = MINUTE
_LONGEST_PAUSE = 5 * MINUTE
# A day for a URL, and an hour for a hook, which may do harm each time. Routine news is soon stale.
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
    """For each target that hears of its kind. `is_change` if the job was in another state."""
    for channel, kinds in CHANNELS.items():
        if alert.kind in kinds:
            for address in targets(space.config, job, channel):
                target = Target(job.id, channel, _fingerprint(address))
                if alert.kind == Kind.REMINDER:
                    _add_reminder(space, target, alert, now)
                else:
                    _fold_in(space, target, alert, is_change, now)


def _add_reminder(space: Workspace, target: Target, alert: Alert, now: int) -> None:
    """Each is of its own slot, so none is folded. For a target that is down, the oldest go."""
    outbox = space.store.outbox
    like = [each for each in outbox.to(target) if each.alert.kind == Kind.REMINDER]
    pending = [each for each in like if each.state == "pending"]
    outbox.delete([each for each in like if each.state == "sent"] + pending[: 1 - MOST_REMINDERS])
    outbox.add(target, alert, now, held=False, tries=0)


def _fingerprint(address: str) -> int:
    return crc32(to_bytes(address))


def _fold_in(space: Workspace, target: Target, alert: Alert, is_change: bool, now: int) -> None:
    outbox, window = space.store.outbox, space.config.fold_alerts
    window = 0 if target.channel in _ROUTINE_CHANNELS else window
    deliveries = outbox.to(target)
    like = [each for each in deliveries if _family(each.alert.kind) == _family(alert.kind)]
    unsent = [each for each in like if each.state == "pending"]
    sent = [each.due_at for each in like if each.state != "pending"]
    due_at = send_at(sent, is_change, window, now)
    held = due_at > now and all(each.held for each in unsent)
    # It takes over the pause between tries, but news must not be given up for an older one's tries.
    tries = min(max([0, *(each.tries for each in unsent)]), _TRIES[target.channel] // 2)
    if unsent:
        due_at = unsent[0].due_at if tries else min(due_at, unsent[0].due_at)
    stale = [each for each in deliveries if _is_stale(each, alert, window, now)]
    outbox.delete(unsent + stale)
    repeats = alert.repeats + sum(each.alert.repeats for each in unsent)
    outbox.add(target, alert._replace(repeats=repeats), due_at, held, tries)


def _family(kind: str) -> str:
    return Kind.FAILED if kind in RUN_FAILURES else kind


def _is_stale(delivery: Delivery, news: Alert, window: int, now: int) -> bool:
    """No longer true, unless a failure that is still owed. Or sent too long ago to matter."""
    if delivery.state != "pending":
        return delivery.state == "sent" and delivery.due_at <= now - window
    if delivery.alert.kind == Kind.RECOVERED:
        return news.kind in TROUBLES and bool(delivery.tries or delivery.held)
    return news.kind == Kind.RECOVERED and delivery.alert.kind in TROUBLES and delivery.held


def withdraw_repeats(space: Workspace, job: Job, news: Alert, now: int) -> None:
    """Also from the targets that do not hear of a recovery."""
    outbox = space.store.outbox
    held = [each for each in outbox.of_job(job.id) if each.state == "pending"]
    outbox.delete([each for each in held if _is_stale(each, news, 0, now)])


def free_senders(space: Workspace) -> int:
    return _AT_ONCE - space.store.tasks.count(TaskKind.DELIVERY)


def send_due(space: Workspace, runner: str, now: int, job_id: int | None = None) -> list[Start]:
    store, free = space.store, free_senders(space)
    orders: list[Start] = []
    while len(orders) < free and (delivery := store.outbox.take_next(now, job_id)):
        job = store.jobs.get(delivery.target.job_id)
        if delivery.alert.kind == Kind.REMINDER and not _still_comes(job, delivery.alert, now):
            store.outbox.delete([delivery])
        elif address := _address(space, job, delivery):
            task_id = store.tasks.add(runner, TaskKind.DELIVERY, delivery.id)
            orders.append(_order(space, task_id, job, delivery, address))
        else:
            _drop(space, job, delivery, "its target was removed", now)
    return orders


def _still_comes(job: Job | None, reminder: Alert, now: int) -> bool:
    if job is None or job.problem() or not reminder.scheduled_at:
        return False
    slot = parse_instant(reminder.scheduled_at)
    if slot + MINUTE < now:  # The minute is for a very short notice.
        return False
    is_paused = job.state == State.PAUSED and slot <= (job.paused_until or slot)
    return job.state != State.CANCELLED and not is_paused and job.timetable().unavoided().has(slot)


def _address(space: Workspace, job: Job | None, delivery: Delivery) -> str | None:
    """If the address has gone, the job's last one is used, so fixing a URL releases what waits."""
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
    # Our own sender's last line says it all. A hook's exit status matters too.
    trouble = (channel in _URL_CHANNELS and failure.last_line) or str(failure)
    if delivery.tries + 1 >= _TRIES[channel]:
        _drop(space, job, delivery, trouble, now)
        return
    pause = min(SECOND * 2 ** min(delivery.tries, 10), _LONGEST_PAUSE)
    store.outbox.try_again(delivery, now + pause, trouble)
    if not delivery.tries:
        _announce(space, job, delivery, "alert.delayed", trouble, now)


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
