"""The story of a slot that has a row: why it was late, what it waited for, and how it went."""

from cronwise.alerts.outbox import describe_target
from cronwise.core.audience import flag
from cronwise.core.model.cause import CATCH_UP_KINDS, CauseKind, ending_in_words
from cronwise.core.model.events import Event, ending, target_name
from cronwise.core.model.health import Fault
from cronwise.core.model.run import Run, Status, Trigger
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import Wait
from cronwise.core.policy.delays import DAEMON_LATE, START_RATE
from cronwise.core.text import counted
from cronwise.core.time.durations import rough_duration
from cronwise.engine.flows.graph import Flow, never_ran
from cronwise.engine.reserve import RESERVE
from cronwise.operations.insight.blocked import blocked_on
from cronwise.operations.insight.why import flows
from cronwise.operations.insight.why.calendar import tell_where_it_came_from
from cronwise.operations.insight.why.outages import (
    tell_outage_at,
    tell_outages,
    tell_present_outage,
)
from cronwise.operations.insight.why.story import NOTICEABLE, Story
from cronwise.operations.runs.dead_letters import can_resume_flow
from cronwise.operations.runs.shell_variables import lacked_names, some_of

_JOB_STOPPED = (CauseKind.PAUSED, CauseKind.CANCELLED)
_STOPPED_BY_SYSTEMD = (CauseKind.SHUTDOWN, CauseKind.LOGOUT)
_ATTEMPTS_SHOWN = 6
_ROWS_SEARCHED = 1000
_LACKED = {
    "no_worker": "a free worker",
    RESERVE: "a worker outside the pool's reserve",
    "resource": "the resource {}",
    "booking": "a booking of {}",
    "rate": "the rate of {}",
    "queue": "a free worker of the queue {}",
    "quota": "the quota of the group {}",
    START_RATE: "max_starts_per_second",
    DAEMON_LATE: "the daemon, which was held up",
}
_PUBLIC_WORDS = {START_RATE: "rate", DAEMON_LATE: "held_up", RESERVE: "no_worker"}


def tell_of_row(story: Story, row: Run, slot: int) -> None:
    store = story.space.store
    story.slot, story.runs = slot, store.history.attempts(row)
    runs = story.runs
    while runs[1:] and runs[0].status in (Status.SKIPPED, Status.CANCELLED) and never_ran(runs[0]):
        runs = runs[1:]  # Its flow was resumed.
    first, last = runs[0], runs[-1]
    events = {run.id: store.events.about(run.job_id, run.id) for run in story.runs}
    _opening(story, first, slot, events[first.id])
    if first is not story.runs[0]:
        story.say(f"it was {story.runs[0].status} at first, as {story.reason(story.runs[0])}")
        story.say(f"its flow was resumed at {story.time(first.created_at)}")
    if len(runs) == 1 and first.started_at is None and first.finished_at is not None:
        _never_ran(story, first, slot)
        if first.is_dead_letter:
            _aftermath(story, first, events[first.id])
        return
    _delays(story, first, events[first.id])
    started = [run for run in story.runs if run.started_at is not None]
    if len(runs) == 1 and started and story.runs[0].attempt == 1:
        story.say(f"it {_outcome(story, first, with_length=True)}", first.status)
    elif started:
        told = [f"{_attempt(story, run, events[run.id])} {_outcome(story, run)}" for run in started]
        if len(told) > _ATTEMPTS_SHOWN:
            told[2:-2] = [f"{len(told) - 4} more did not succeed"]
        story.say("; ".join(told), started[-1].status)
    if last.status == Status.QUEUED:
        _still_waiting(story, last, events[last.id])
    elif last.state == RunState.SUBFLOW:
        flows.tell_inner_runs(story, last)
    elif last.started_at is None:
        story.say(
            f"attempt {last.attempt} {ending_in_words(last.status)}: {story.reason(last)}",
            _cause_word(last),
        )
        if last.has_cause(*_JOB_STOPPED):
            story.who_stopped_it(_cause_word(last), last.finished_at or story.now)
    for run in started[-1:]:
        _note_if_blocked(story, run)
        _aftermath(story, run, events[run.id])


def _opening(story: Story, run: Run, slot: int, events: list[Event]) -> None:
    if flows.is_part_of_flow(run):
        flows.tell_of_flow(story, run)
        return
    if run.trigger == Trigger.MANUAL:
        who = [f" by {each.detail.get('by')}" for each in events if each.kind == "run.requested"]
        named = f", for the slot {story.time(slot)}" if run.origin.names_slot else ""
        story.say(f"asked for{''.join(who)} at {story.time(run.created_at)}{named}")
        return
    story.say(f"due {story.time(slot)}")
    tell_where_it_came_from(story, slot)
    if run.attempt > 1 or run.has_cause(*_JOB_STOPPED, CauseKind.RESTORED):
        return
    due = run.due_at or story.job.timetable().due(slot)
    if due - slot > NOTICEABLE:
        story.say(f"jitter put it off by {rough_duration(due - slot)}", "jitter")
    # A row for many slots has an event for each time that it grew.
    seen = min((each.at for each in events if each.at >= slot), default=run.created_at)
    is_late = seen - due > NOTICEABLE or run.trigger == Trigger.CATCH_UP
    if (is_late or run.status == Status.MISSED) and tell_outages(story, slot, seen) is None:
        # A command can record a slot as missed while the outage still lasts.
        by_command = run.status == Status.MISSED and not run.has_cause(*CATCH_UP_KINDS)
        if not (by_command and tell_outage_at(story, slot)) and is_late:
            story.say(f"the daemon was held up, and only saw it at {story.time(seen)}", "held_up")


def _delays(story: Story, run: Run, events: list[Event]) -> None:
    """Explain the delays between a run's admission and its start."""
    ready = run.ready_at or run.created_at
    times = {each.kind: each.at for each in events}
    entered = (run.due_at or run.created_at) if flows.is_part_of_flow(run) else run.created_at
    refused = times.get("run.waiting", ready)
    in_front = times.get("run.needs", refused)
    started = run.started_at or ready
    is_slow = started - ready > NOTICEABLE
    stalled = tell_outages(story, ready, started, NOTICEABLE) if is_slow else None
    # On one machine, a run that has been claimed has its worker.
    claimed = times.get("run.started", started) if story.space.deployment.is_local else started
    for_worker = min(started - (stalled or 0), claimed) - ready

    parts = {}
    if run.trigger == Trigger.CATCH_UP:
        parts["caught_up"] = f"caught up at {story.time(run.created_at)}"
    if entered - run.created_at > NOTICEABLE:
        parts["upstream"] = f"waited {rough_duration(entered - run.created_at)} for its upstreams"
    was_behind = flows.is_part_of_flow(run) or any(each.detail.get("behind") for each in events)
    if was_behind and in_front - entered > NOTICEABLE:
        parts["behind"] = f"waited {rough_duration(in_front - entered)} for the run before it"
    if "run.needs_met" in times:
        waited = rough_duration(times["run.needs_met"] - in_front)
        parts["needs"] = f"waited {waited} for {flag('needs')}"
    if ready > refused:
        parts["condition"] = f"waited {rough_duration(ready - refused)} for {flag('when')}"
    if for_worker > NOTICEABLE:
        lacked = next((e.detail["waited_for"] for e in events if "waited_for" in e.detail), "")
        cause, _, name = (lacked or "no_worker").partition(" ")
        words = f"waited {rough_duration(for_worker)} for {_LACKED[cause].format(name)}"
        parts[_PUBLIC_WORDS.get(cause, cause)] = words
    if "run.unblocked" in times and (block := _last(events, "run.blocked")):
        parts["blocked"] = f"was blocked {block.reason} until {story.time(times['run.unblocked'])}"
    elif started - claimed > NOTICEABLE and not stalled:
        parts.setdefault("held_up", f"took {rough_duration(started - claimed)} to start")
    if parts:
        story.say(", ".join(parts.values()), *parts)


def _last(events: list[Event], kind: str) -> Event | None:
    return next((event for event in reversed(events) if event.kind == kind), None)


def _attempt(story: Story, run: Run, events: list[Event]) -> str:
    for event in events if run.by_hand else []:
        if who := event.detail.get("by"):
            return f"attempt {run.attempt}, which {who} asked for at {story.time(event.at)},"
    return f"attempt {run.attempt}"


def _outcome(story: Story, run: Run, with_length: bool = False) -> str:
    if run.status == Status.RUNNING:
        since = story.time(run.started_at or story.now)
        if what := blocked_on(story.space, run):
            return f"is still blocked in its start, since {since}: it is {what}"
        return f"is still running, since {since}"
    took = with_length and run.duration is not None and f" after {rough_duration(run.duration)}"
    if run.has_cause(CauseKind.OUT_OF_MEMORY):
        return f"ran out of memory{took or ''}"
    if run.has_cause(*_STOPPED_BY_SYSTEMD) and run.duration is not None:
        how = ending(run.exit_code, run.signal) or "its processes could not be killed"
        return f"was told to stop, as {story.reason(run)}, and {run.status}{took or ''} ({how})"
    if run.status == Status.SUCCEEDED:
        return f"succeeded{took or ''}"
    if run.status == Status.TIMED_OUT:
        return f"timed out{took or ''}"
    if run.status == Status.FAILED and run.cause_word and run.duration is not None:
        return f"failed{took or ''} ({story.reason(run)})"
    if run.status == Status.FAILED and run.exit_code is not None:
        return f"exited {run.exit_code}{took or ''}"
    if run.status == Status.FAILED and run.signal is not None:
        return f"was ended by {ending(None, run.signal)}{took or ''}"
    verb = {Status.FAILED: "could not start", Status.LOST: "was lost"}.get(Status(run.status))
    return f"{verb or 'was stopped'} ({story.reason(run)})"


def _note_if_blocked(story: Story, run: Run) -> None:
    if blocked_on(story.space, run):
        story.note_cause("blocked")
    for fault, problem in story.health.symptoms if run.status == Status.RUNNING else []:
        if fault == Fault.RUNNER_STUCK:  # The run may only have been handed to it.
            story.say(problem.message, "held_up")


def _still_waiting(story: Story, run: Run, events: list[Event]) -> None:
    who = "it" if run.attempt == 1 else f"attempt {run.attempt}"
    if run.wait == Wait.EARLIER_RUN:
        story.say(f"{who} is waiting for an earlier run of the job", "behind")
        _the_run_before(story, run, story.now)
    elif run.wait == Wait.RETRY:
        story.say(f"{who} is due at {story.time(run.due_at or story.now)}", "retry")
    elif run.wait == Wait.CONDITION:
        reasons = [each.detail.get("reason") for each in events if each.kind == "run.waiting"]
        reason = next(iter(reasons), f"{flag('when')} is being tried")
        story.say(f"{who} is waiting: {reason}", "condition")
    elif run.wait == Wait.UPSTREAM:
        flows.tell_upstreams(story, who, Flow.of(run))
    elif run.wait == Wait.NEEDS:
        flows.tell_needs(story, who)
    elif run.wait and run.state != RunState.READY:
        story.say(f"{who} {run.wait.phrase}", run.wait)
    elif not tell_present_outage(story):
        flows.tell_what_it_lacks(story, who, run)
    tell_present_outage(story)


def _aftermath(story: Story, run: Run, events: list[Event]) -> None:
    if run.has_cause(CauseKind.OUT_OF_MEMORY, *_STOPPED_BY_SYSTEMD):
        story.note_cause(_cause_word(run))
    if run.has_cause(*_STOPPED_BY_SYSTEMD):
        tell_outage_at(story, (run.finished_at or story.now) + NOTICEABLE)
    for event in events:
        if event.kind == "run.not_limited":
            story.say(f"it ran without {event.reason}", "not_limited")
        if node := event.detail.get("node"):
            story.say(f"{f'attempt {run.attempt}' if run.attempt > 1 else 'it'} was on {node}")
        if refusal := event.detail.get("no_retry"):
            story.say(f"it was not tried again, as {refusal}")
        if event.kind == "run.dismissed":
            story.say(f"it was dismissed by {event.detail.get('by')} at {story.time(event.at)}")
    for event in story.job_events:
        if event.kind == "alert.sent" and event.detail.get("of_run") == run.id:
            story.say(
                f"an alert went to {target_name(event.detail['to'])} at {story.time(event.at)}"
            )
    for delivery in story.space.store.outbox.of_job(run.job_id):
        if delivery.state != "sent" and delivery.alert.run == run.id:
            target = target_name(describe_target(story.space, story.job, delivery))
            if delivery.tries:
                story.say(f"the alert to {target} has not got through: {delivery.error}")
            elif delivery.due_at > story.now:
                story.say(
                    f"as a repeat, the alert to {target} waits until {story.time(delivery.due_at)}"
                )
    is_unexplained = run.status in (Status.FAILED, Status.TIMED_OUT) and run.duration is not None
    if is_unexplained and (names := lacked_names(story.space, story.job, run)):
        story.say(
            f"it succeeded in a shell that had {some_of(names)}, which this run lacked", "variables"
        )
        story.advise(
            f"to give it one, run `cronwise edit {run.job} --env {names[0]}` in that shell",
            f"to give it one, edit the job and add it to {flag('env')}",
        )
    if run.is_dead_letter:
        rest = can_resume_flow(story.space, run)
        story.advise(
            f"see `cronwise {f'graph {run.job}' if run.is_subflow else f'logs --run {run.id}'}`, "
            f"then `retry {run.id}{' --downstream' if rest else ''}` or `dismiss {run.id}`"
        )


def _never_ran(story: Story, run: Run, slot: int) -> None:
    cause, ended = _cause_word(run), run.finished_at or story.now
    among = f", with {counted(run.slots - 1, 'other slot')}" if run.slots > 1 else ""
    if run.has_cause(*_JOB_STOPPED):
        story.who_stopped_it(cause, slot if run.due_at is None else ended)
        story.say(f"so it was {run.status}{among}")
        return
    story.say(f"it {ending_in_words(run.status)}{among}: {story.reason(run)}", cause)
    if cause == "upstream":
        flows.tell_first_cause(story, run)
    elif cause == "overlap":
        _the_run_before(story, run, run.created_at if run.origin.names_slot else slot)
    elif cause == "breaker_open" and (opened := story.last_event("job.breaker_opened", ended)):
        story.say(f"that opened at {story.time(opened.at)}, as {opened.detail.get('reason')}")


def _cause_word(run: Run) -> str:
    return run.cause_word or run.status


def _the_run_before(story: Story, run: Run, instant: int) -> None:
    for other in story.space.store.history.newest(run.job_id, limit=_ROWS_SEARCHED):
        if other.started_at is not None and other.started_at <= instant:
            if other.finished_at is None:
                story.say(f"run {other.id} {_outcome(story, other)}")
                _note_if_blocked(story, other)
            elif other.finished_at >= instant:
                span = story.span(other.started_at, other.finished_at)
                story.say(f"run {other.id} ran {span}, and {_outcome(story, other)}")
            return
