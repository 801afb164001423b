"""Why a slot is not where its schedule alone would put it."""

from cronwise.core.jobs.occurrences import unamended
from cronwise.core.jobs.timetables import bare_schedule, skipped_window, split_move, timetable_of
from cronwise.core.schedule.rolling import DIRECTIONS, Rolled
from cronwise.core.schedule.workdays import why_day_off
from cronwise.operations.insight.why.story import Story


def tell_where_it_went(story: Story, at: int, end: int) -> bool:
    """Explain a period without a slot by a skip, move or day off. Return whether one applied."""
    job, spec = story.job, story.job.spec
    slot = unamended(job).after(at - 1)
    if slot is not None and slot <= end:
        moves = {
            origin: (target, item) for item in spec.move for origin, target in [split_move(item)]
        }
        skips = {item: skipped_window(item, job.zone) for item in spec.skip}
        story.slot = slot
        if slot in moves:
            target, item = moves[slot]
            words = f"was moved to {story.time(target)}{_by(story, 'move', item)}"
            story.say(f"the run of {story.time(slot)} {words}", "moved")
            return True
        for item in (item for item, window in skips.items() if window.start <= slot < window.end):
            story.say(
                f"the run of {story.time(slot)} was skipped{_by(story, 'skip', item)}", "skipped"
            )
            return True
    rolled = _rolled(story)
    slot = rolled.inner.after(max(at, spec.start or 0) - 1) if rolled else None
    if rolled is None or slot is None or slot > min(end, spec.until or end):
        return False
    if reason := why_day_off(rolled.calendar, rolled.day_of(slot)):
        story.slot = slot
        fate = f"moves to {story.time(rolled.moved(slot))}" if rolled.direction else "is dropped"
        story.say(f"{story.time(slot)} is on a day off, {reason}, so that run {fate}", "day_off")
    return bool(reason)


def tell_of_last_left_out(story: Story, since: int) -> bool:
    """Explain the latest scheduled time if it was skipped or moved. Return whether it was."""
    job, told = story.job, story.slot
    plain = timetable_of(
        job.spec.but(skip=[], move=[], workdays=None), job.zone, job.anchor, job.seed
    )
    last = plain.newest(1, max(since, job.anchor), story.now)
    if not last or job.timetable().has(last[0]) or not tell_where_it_went(story, last[0], last[0]):
        return False
    story.slot = told or story.slot
    return True


def tell_where_it_came_from(story: Story, slot: int) -> None:
    for item in story.job.spec.move:
        origin, target = split_move(item)
        if target == slot:
            story.say(
                f"it was moved there from {story.time(origin)}{_by(story, 'move', item)}", "moved"
            )
    rolled = _rolled(story)
    if rolled is None or why_day_off(rolled.calendar, day := rolled.day_of(slot)):
        return
    if slot in rolled.arrivals(day):
        origin = next(each for each in rolled.slots_that_move(day) if rolled.moved(each) == slot)
        reason = why_day_off(rolled.calendar, rolled.day_of(origin))
        story.say(f"it stands in for {story.time(origin)}, a day off: {reason}", "day_off")


def _rolled(story: Story) -> Rolled | None:
    job, spec = story.job, story.job.spec
    if not spec.workdays:
        return None
    schedule = bare_schedule(spec, job.zone, job.anchor, job.seed)
    return Rolled(schedule, job.zone, spec.workdays, DIRECTIONS[spec.roll])


def _by(story: Story, option: str, item: str) -> str:
    for event in reversed(story.job_events):
        if item in (event.detail.get("changes", {}).get(option, [None, None])[1] or ""):
            return f" by {event.detail.get('by')} at {story.time(event.at)}"
    return ""
