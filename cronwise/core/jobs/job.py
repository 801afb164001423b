"""A job: its name, its current revision, and how far its schedule has been processed."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from cronwise.core.audience import worded
from cronwise.core.errors import BadInput, BrokenJob, CronwiseError, MissingExtra
from cronwise.core.jobs.spec import JobSpec, decode_spec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import quoted
from cronwise.core.time.instants import END_OF_TIME


class State(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


LIVE = (State.ACTIVE, State.PAUSED)


@dataclass
class Job:
    id: int
    name: str
    state: str
    revision: int
    definition: str  # The revision's spec, as stored.
    created_at: int
    seed: int  # For jitter and `~`.
    anchor: int  # When the schedule was set. Intervals are counted from this time.
    cursor: int  # Every slot up to here is accounted for.
    due_at: int | None = None  # When the daemon must next look at this job.
    exhausted: bool = False  # No slot is left, so the job is done once its runs end.
    paused_until: int | None = None
    system_zone: str | None = None  # For `--tz local`: the zone that `due_at` was worked out in.
    boot: str | None = None  # For `@reboot`: the last boot that was handled.
    cursor_before_jump: int | None = None
    source: str | None = None  # The file that it came from.
    applied: str | None = None  # After an edit by hand: the definition as that file gave it.
    applied_name: str | None = None  # After a rename by hand: the name that it had.
    # If it was removed from that file: the state to restore if it returns.
    pruned_from: str | None = None
    calendar_id: int | None = None  # For `--avoid`.
    avoided: str | None = None  # That calendar's events, or None before the first fetch.

    @cached_property
    def spec(self) -> JobSpec:
        try:
            return decode_spec(self.definition)
        except (ValueError, TypeError) as error:
            raise self._broken(error) from error

    @property
    def zone(self) -> str:
        return self.system_zone or self.spec.tz

    def timetable(self) -> Timetable:
        try:
            for instant in (self.cursor, self.anchor, self.seed, self.paused_until or 0):
                if not isinstance(instant, int) or not 0 <= instant < END_OF_TIME:
                    raise ValueError("its row is damaged")
            return timetable_of(self.spec, self.zone, self.anchor, self.seed, self.avoided)
        except (BadInput, KeyError, ValueError, TypeError, OSError) as error:
            raise self._broken(error) from error

    def error(self) -> BrokenJob | None:
        """The error that prevents the job from being read, if there is one."""
        try:
            self.timetable()
        except BrokenJob as error:
            return error
        return None

    def problem(self) -> str | None:
        """The text of that error, with its fix."""
        return str(error) if (error := self.error()) else None

    def lacks_only_an_extra(self) -> bool:
        """Whether the definition is valid, but needs an optional package that is not installed."""
        error = self.error()
        return error is not None and isinstance(error.__cause__, MissingExtra)

    def spec_if_readable(self) -> JobSpec | None:
        return None if self.problem() else self.spec

    def option_if_set(self, name: str) -> Any:
        """The option's value, or None if it is unset or the job is unreadable (a slow check)."""
        try:
            value = getattr(self.spec, name)
        except BrokenJob:
            return None
        return value if value and not self.problem() else None

    def define(self, spec: JobSpec) -> None:
        self.definition, self.spec = spec.encode(), spec

    def plan(self, timetable: Timetable | None = None) -> None:
        """Work out `due_at` and `exhausted` from the cursor and the state."""
        if self.state not in LIVE:
            self.due_at = None
            return
        due = (timetable or self.timetable()).due_after(self.cursor)
        self.exhausted = due is None and self.spec.timed
        self.due_at = min((at for at in (due, self.paused_until) if at is not None), default=None)

    @property
    def one_time_at(self) -> int | None:
        """When it is due, if it runs only once."""
        at: int | None = self.option_if_set("at")
        return at

    def next_run_at(self) -> int | None:
        is_paused_for_a_time = self.state == State.PAUSED and self.paused_until is not None
        if is_paused_for_a_time or (self.avoided and self.state == State.ACTIVE):
            return self.timetable().unavoided().due_after(max(self.cursor, self.paused_until or 0))
        return self.due_at if self.state == State.ACTIVE else None

    def _broken(self, error: Exception) -> BrokenJob:
        if isinstance(error, MissingExtra):
            return BrokenJob(f"job {quoted(self.name)} cannot run: {error.message}", error.fix)
        cause = error.message if isinstance(error, CronwiseError) else str(error)
        return BrokenJob(
            f"job {quoted(self.name)} cannot be read ({cause.rstrip('.')}).",
            worded("Define it again with `cronwise add --replace`.", "Edit it to define it again."),
        )
