"""What the current transaction has changed, and so what must be followed up before it commits."""

from collections import OrderedDict
from typing import NamedTuple

from cronwise.core.model.run import SlotRange
from cronwise.core.schedule.timetable import Timetable, Untimed


class NotRun(NamedTuple):
    """Slots at which a root never ran, and the timetable that they are from."""

    slots: SlotRange
    timetable: Timetable

    @classmethod
    def single(cls, slot: int) -> "NotRun":
        """One slot without a timetable, which is therefore never merged with another row."""
        return cls(SlotRange(slot, slot, 1), Timetable(Untimed()))


class Changes:
    """The store fills this in as it writes. `engine/flows/follow_ups.py` empties it."""

    def __init__(self) -> None:
        # Runs that have ended, or begun to wait for other runs. For a row of slots that did not
        # run, the value has the slots that are new.
        self.runs: OrderedDict[int, NotRun | None] = OrderedDict()
        # Jobs whose held runs may now be free to go, or that may now be done.
        self.job_ids: set[int] = set()
        # Whether any job's definition or state changed, which affects waiting joins.
        self.any_job = False

    def __bool__(self) -> bool:
        return bool(self.runs or self.job_ids or self.any_job)

    def clear(self) -> None:
        self.runs.clear()
        self.job_ids.clear()
        self.any_job = False
