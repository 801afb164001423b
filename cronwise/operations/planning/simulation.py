"""What would run and what would be missed, by the daemon's own decision. Runs take no time."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import SlotRange, Status, Trigger
from cronwise.core.policy.catch_up import (
    decide,
    due_slots,
    postponed_until,
    slot_range,
    why_avoided,
)
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.instants import format_instant, format_optional
from cronwise.core.time.windows import touching, window_at

WOULD_RUN = "would_run"
Span = tuple[int, int]


class Forecast(NamedTuple):
    job: Job
    status: str
    slots: SlotRange
    trigger: Trigger = Trigger.SCHEDULE
    # When its flow reaches the job, at the first slot. None if the flow never begins.
    reached_at: int | None = None
    cause: Cause | None = None
    root_timetable: Timetable | None = None  # For a job that takes its slots from another.
    follows_catch_up: bool = False

    @property
    def starts_at(self) -> int | None:
        return self.reached_at if self.status == WOULD_RUN else None

    @property
    def is_caught_up(self) -> bool:
        return self.trigger == Trigger.CATCH_UP or self.follows_catch_up

    @property
    def timetable(self) -> Timetable:
        return self.root_timetable or self.job.timetable()

    @property
    def reason(self) -> str | None:
        return self.cause and self.cause.sentence()

    def to_json(self) -> dict[str, Any]:
        return {
            "job": self.job.name,
            "status": self.status,
            "trigger": self.trigger,
            "scheduled_at": format_instant(self.slots.first),
            "last_scheduled_at": format_instant(self.slots.last),
            "count": self.slots.slots,
            "started_at": format_optional(self.starts_at),
            "reason": self.reason,
        }

    def one_by_one(self) -> Iterator["Forecast"]:
        """Split a range of on-time runs into single runs. Any other forecast is yielded whole."""
        return self.slot_by_slot() if self.status == WOULD_RUN else iter([self])

    def slot_by_slot(self) -> Iterator["Forecast"]:
        if self.slots.slots == 1:
            yield self
            return
        timetable = self.timetable
        for slot in islice(timetable.slots_after(self.slots.first - 1), self.slots.slots):
            yield self._part(SlotRange(slot, slot, 1), timetable)

    def split(self, cuts: list[int]) -> list["Forecast"]:
        """Begin a new range at each of these sorted instants."""
        first, last, _ = self.slots
        within = cuts[bisect_right(cuts, first) : bisect_right(cuts, last)]
        if not within:
            return [self]
        timetable, edges = self.timetable, pairwise([first, *within, last + 1])
        parts = (slot_range(timetable, since - 1, before - 1) for since, before in edges)
        return [self._part(slots, timetable) for slots in parts if slots]

    def _part(self, slots: SlotRange, timetable: Timetable) -> "Forecast":
        """Only slots that are on time, or whose flow never begins, come in ranges."""
        return self._replace(slots=slots, reached_at=self.reached_at and timetable.due(slots.first))


def simulate(job: Job, start: int, end: int, downs: list[Span], grace: int) -> Iterator[Forecast]:
    """Forecast the slots from `start` to `end`, inclusive.

    If the daemon is down at `end`, the forecast continues until the daemon is back.
    """
    timetable, cursor = job.timetable(), start - 1
    if job.spec.every and job.spec.start is None:
        cursor = max(cursor, job.anchor)
    if job.state == State.PAUSED:
        if paused := slot_range(timetable, cursor, min(end, job.paused_until or end)):
            yield Forecast(job, Status.SKIPPED, paused, cause=Cause(CauseKind.PAUSED))
        cursor = max(cursor, job.paused_until or end)
    postponed_to = 0
    while (due := timetable.due_after(cursor)) is not None and due <= end:
        now = _first_moment_up(max(due, postponed_to), downs)
        decision = decide(timetable, job.spec, cursor, now, grace)
        if later := postponed_until(decision, timetable, job.spec.catch_up_hours, job.zone, now):
            postponed_to = min(later, timetable.due_after(now) or later)
            continue
        if now == due and not decision.avoided:
            # Every slot until the next outage or avoided event is on time too.
            stop = min([end, *(first - 1 for first, _ in downs if first > now)])
            stop = min(
                [stop, *(each.start - 1 for each in touching(timetable.avoided, now, stop)[:1])]
            )
            on_time = due_slots(timetable, cursor, max(now, stop)) or SlotRange(now, now, 0)
            yield Forecast(job, WOULD_RUN, on_time, reached_at=now)
            cursor = on_time.last
            continue
        if now == due and (event := window_at(timetable.avoided, decision.cursor)):
            stop = min([end, event.end - 1, *(first - 1 for first, _ in downs if first > now)])
            decision = decide(timetable, job.spec, cursor, max(now, stop), grace)
        for slots in decision.avoided:
            yield Forecast(job, Status.SKIPPED, slots, cause=why_avoided(timetable, slots.first))
        if decision.missed:
            yield Forecast(job, Status.MISSED, decision.missed, cause=decision.cause)
        for slot, trigger in decision.to_run:
            yield Forecast(job, WOULD_RUN, SlotRange(slot, slot, 1), trigger, now)
        cursor = decision.cursor


def _first_moment_up(instant: int, downs: list[Span]) -> int:
    for first, back in sorted(downs):
        if first <= instant < back:
            instant = back
    return instant
