"""A task is a process that a runner supervises like a run, but that belongs to no slot."""

from enum import StrEnum
from typing import NamedTuple


class TaskKind(StrEnum):
    """Each value is the column that holds the id of the task's subject."""

    CONDITION = "run_id"  # One check of a run's `--when`.
    DELIVERY = "alert_id"  # One try at sending an alert.
    POLL = "calendar_id"  # One reading of an outside calendar.


class OrderId(int):
    """The id of a run or a task in a runner, its journal and its logs.

    Runs and tasks are numbered separately, so a task's number is written with a minus sign.
    """

    __slots__ = ()

    @classmethod
    def of_task(cls, task_id: int) -> "OrderId":
        return cls(-task_id)

    @property
    def is_task(self) -> bool:
        return self < 0

    @property
    def row_id(self) -> int:
        """The id in the table of runs or of tasks."""
        return abs(self)


class Task(NamedTuple):
    id: OrderId
    runner: str
    kind: TaskKind
    subject_id: int
    is_unwanted: bool  # It checks the `--when` of a run that has ended meanwhile.


class TaskFailure(NamedTuple):
    summary: str  # Such as `exit 1`.
    last_line: str = ""  # The last line of its output.

    def __str__(self) -> str:
        return f"{self.summary}, {self.last_line}" if self.last_line else self.summary
