"""Finding the occurrence that a user means."""

from collections.abc import Iterator

from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.timetables import split_move, timetable_of
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import listed, quoted
from cronwise.core.time.durations import MINUTE, SECOND
from cronwise.core.time.instants import in_zone, parse_instant
from cronwise.core.time.names import short_day
from cronwise.core.time.windows import Window
from cronwise.core.time.zones import load_zone


def unamended(job: Job) -> Timetable:
    """The job's timetable without its skips and moves."""
    return timetable_of(job.spec.but(skip=[], move=[]), job.zone, job.anchor, job.seed)


def slot_meant(timetable: Timetable, instant: int) -> int | None:
    """The slot that the user means by `instant`.

    A whole second or minute matches if it contains exactly one slot, and a slot also matches by its
    time with jitter.
    """
    if timetable.has(instant):
        return instant
    for unit in (1, SECOND, MINUTE):
        near = timetable.newest(3, instant - timetable.jitter - 1, instant + unit - 1)
        found = [s for s in near if any(0 <= at - instant < unit for at in (s, timetable.due(s)))]
        if instant % unit == 0 and len(found) == 1:
            return found[0]
    return None


def not_an_occurrence(job: Job, timetable: Timetable, asked: Window, now: int) -> BadInput:
    earlier = timetable.newest(1, max(now, job.cursor), asked.start - 1)
    nearest = [*earlier, timetable.after(max(now, asked.end - 1))]
    times = [in_words(job, slot) for slot in nearest if slot is not None]
    when = in_words(job, asked.start)
    when = f"at {when}" if asked.end - asked.start == 1 else f"on {when.rpartition(' ')[0]}"
    hint = f"The nearest {'are' if times[1:] else 'is'} {listed(times)}." if times else ""
    return BadInput(f"job {quoted(job.name)} has no run {when}.", hint or "It has no future runs.")


def in_words(job: Job, instant: int) -> str:
    """The instant in the job's zone, in a form that the user could type."""
    local = in_zone(instant, load_zone(job.zone))
    day = short_day(local)
    return f"{day} {local.year} {local.time().isoformat('seconds' if local.second else 'minutes')}"


def stray_exceptions(job: Job, now: int) -> Iterator[tuple[str, BadInput]]:
    """Future skips and moves that match no occurrence, as happens after a change of schedule."""
    if not (job.spec.skip or job.spec.move):
        return
    times = {each: parse_instant(each) for each in job.spec.skip if "T" in each}
    times |= {each: split_move(each)[0] for each in job.spec.move}
    timetable = unamended(job) if times else None
    for item, instant in times.items():
        if timetable and instant > now and not timetable.has(instant):
            yield item, not_an_occurrence(job, timetable, Window(instant, instant + 1), now)
