"""Finding the slot that is asked about, and explaining one that has no row."""

from cronwise.core.audience import flag, worded
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.run import Run, Status, Trigger
from cronwise.core.options.kinds import PAST_TIME, Context
from cronwise.core.options.option import read_flag
from cronwise.core.policy.catch_up import due_slots, why_avoided
from cronwise.core.text import counted
from cronwise.core.time.durations import DAY, MINUTE, SECOND, rough_duration
from cronwise.core.time.windows import window_at
from cronwise.core.time.zones import load_zone, offset_at
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs import breaker
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.why.calendar import (
    tell_of_last_left_out,
    tell_where_it_came_from,
    tell_where_it_went,
)
from cronwise.operations.insight.why.flows import tell_of_coming_flow, tell_of_instance
from cronwise.operations.insight.why.outages import tell_outages, tell_present_outage
from cronwise.operations.insight.why.runs import tell_of_row
from cronwise.operations.insight.why.story import Story
from cronwise.operations.jobs.warnings import queue_problem


def explain_as_asked(space: Workspace, reference: str, at: str | None) -> Story:
    """`at` is read in the zone of the job's slots."""
    job = space.job(reference)
    context = Context(space.clock(), space.zone_of(job))
    return explain(space, job, None if at is None else read_flag("at", PAST_TIME, at, context))


def explain_run(space: Workspace, run: Run) -> Story:
    story = Story(space, space.job(str(run.job_id)))
    if not story.job.problem():
        tell_of_row(story, run, run.slot)
        tell_of_instance(story)
    return story


def explain(space: Workspace, job: Job, at: int | None) -> Story:
    story = Story(space, job)
    if problem := job.problem():
        story.say(problem, "broken")
        return story
    if at is None:
        _last_slot(story)
    else:
        _slot_at(story, at)
    tell_of_instance(story)
    _outlook(story)
    return story


def _last_slot(story: Story) -> None:
    job = story.job
    store = story.space.store
    last = store.standing.newest(job.id, list(Status))
    newest = last and store.history.get(last.id)
    unseen = due_slots(job.timetable(), job.cursor, story.now)
    # A live daemon is only a moment behind, and a cancelled job has no more slots to speak of.
    is_late = unseen and (not story.has_daemon or story.now - unseen.first > 2 * SECOND)
    if unseen and is_late and job.state != State.CANCELLED:
        _unseen(story, unseen.last)
    elif newest:
        tell_of_row(story, newest, newest.last_slot)
        tell_of_last_left_out(story, newest.last_slot)
    elif not tell_of_last_left_out(story, job.anchor):
        story.say("it has not been due yet" if job.spec.timed else "it has not run yet", "not_due")


def _slot_at(story: Story, at: int) -> None:
    """A whole day, minute or second means the first slot within it."""
    job, store = story.job, story.space.store
    wall = at + offset_at(at, load_zone(story.space.zone_of(job)))
    end = at + next(unit for unit in (DAY, MINUTE, SECOND, 1) if wall % unit == 0) - 1
    rows = store.history.touching(job.id, at, end)
    found = [(slot, row) for row in rows if (slot := _slot_of(story, row, at, end)) is not None]
    slot = job.timetable().after(at - 1)
    if found:
        slot, row = min(found, key=lambda each: (each[1].trigger == Trigger.MANUAL, each[0]))
        tell_of_row(story, row, slot)
    elif job.spec.after:
        story.say(f"no flow has reached it for {story.time(at)}", "upstream")
    elif end < job.created_at:
        story.say(f"the job was only added at {story.time(job.created_at)}", "not_added")
    elif slot is None or slot > end or slot <= job.anchor:
        if not tell_where_it_went(story, at, end):
            _no_match(story, at)
    elif job.timetable().due(slot) > story.now:
        story.slot = slot
        story.say(f"due {story.time(slot)}, which is still to come", "not_due")
        tell_where_it_came_from(story, slot)
        if window_at(job.timetable().avoided, slot):
            reason = why_avoided(job.timetable(), slot).sentence()
            story.say(f"it will be skipped: {reason} then", "avoided")
    elif slot > job.cursor:
        _unseen(story, slot)
    else:
        story.slot = slot
        story.say(f"due {story.time(slot)}")
        story.say("its record has been pruned: see keep_runs and keep_days", "pruned")


def _slot_of(story: Story, row: Run, at: int, end: int) -> int | None:
    if row.slot >= at:
        return row.slot
    then = story.space.store.jobs.as_of(story.job, row.revision)
    if row.trigger == Trigger.UPSTREAM:
        then = next(iter(Graph(story.space.store).roots(story.job.name)), then)
    if not then.problem() and then.spec.every:
        slot: int | None = at + (row.slot - at) % then.spec.every
    else:
        slot = None if then.problem() else then.timetable().after(at - 1)
    return slot if slot is not None and slot <= min(end, row.last_slot) else None


def _no_match(story: Story, at: int) -> None:
    job, timetable = story.job, story.job.timetable()
    story.slot = at
    words = f"its schedule does not match {story.time(at)}"
    if job.spec.until is not None and at > job.spec.until:
        words = f"its schedule ended at {story.time(job.spec.until)}"
    elif job.spec.start is not None and at < job.spec.start:
        words = f"its schedule only starts at {story.time(job.spec.start)}"
    story.say(words, "not_scheduled")
    if at < job.anchor:
        story.say(f"nor is anything on record from before it was set at {story.time(job.anchor)}")
    earlier, later = timetable.newest(1, job.anchor, at), timetable.after(max(at, job.anchor))
    if nearest := [story.time(slot) for slot in (*earlier, later) if slot is not None]:
        story.say(f"the nearest {'are' if len(nearest) > 1 else 'is'} {' and '.join(nearest)}")
    story.slot = None


def _unseen(story: Story, slot: int) -> None:
    job, story.slot = story.job, slot
    story.say(f"due {story.time(slot)}")
    if job.state != State.ACTIVE and slot <= (job.paused_until or slot):
        story.who_stopped_it(job.state, story.now)
    elif tell_present_outage(story):
        when = "the daemon works again" if story.has_daemon else "a daemon starts"
        story.say(f"once {when}, the catch-up policy `{job.spec.catch_up}` decides")
    elif event := window_at(job.timetable().avoided, story.now):
        until = story.time(event.end)
        story.say(f"it is late, and waits until {until} for {flag('avoid')}", "avoided")
    elif job.spec.catch_up_hours and (job.due_at or 0) > story.now:
        tell_outages(story, slot, story.now)
        story.say(f"it is late, and waits for the hours {job.spec.catch_up_hours}", "hours")
    else:
        story.say("the daemon has yet to see it: try `cronwise doctor`", "held_up")


def _outlook(story: Story) -> None:
    """Add the job's current state, where the explanation has not covered it yet."""
    job, store = story.job, story.space.store
    if others := [run for run in store.history.dead(job.id) if run not in story.runs]:
        count = counted(len(others), "dead letter")
        story.say(f"of other runs, it has {count}" + worded(f": see `cronwise dead {job.name}`"))
    resuming = worded(f"`cronwise resume {job.name}`", "resuming the job")
    is_paused = job.state == State.PAUSED and story.now < (job.paused_until or story.now + 1)
    if is_paused or job.state == State.CANCELLED:
        story.who_stopped_it(job.state, story.now)
        story.say(f"{resuming} lets it run again")
        return
    if (until := breaker.open_until(store, job)) is not None:
        failures = counted(store.breakers.get(job.id).failures, "failed run")
        trial = f"the first slot from {story.time(until)}" if until > story.now else "the next slot"
        story.say(f"its circuit breaker is open after {failures}", "breaker_open")
        story.say(f"{trial} is tried, and {resuming} closes it at once")
    elif (coming := job.next_run_at()) and coming > story.now:
        story.say(f"next due {story.time(coming)}, in {rough_duration(coming - story.now)}")
    if job.spec.after:
        tell_of_coming_flow(story)
    if "queue" not in story.causes and (warning := queue_problem(story.space, job.spec)):
        story.say(str(warning), "queue")
    if job.state != State.DONE and not job.spec.manual:
        tell_present_outage(story)
