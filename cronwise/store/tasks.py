"""The tasks that have been handed to a runner, and whose end is not yet recorded.

Their table keeps the name that it was released with, `errands`.
"""

from collections import Counter

from cronwise.core.model.task import OrderId, Task, TaskKind
from cronwise.store.db.database import Database

_IS_UNWANTED = (
    "run_id IS NOT NULL AND NOT EXISTS"
    " (SELECT 1 FROM runs WHERE runs.id = run_id AND run_state = 'checking')"
)
_SELECT = f"SELECT id, runner, {_IS_UNWANTED}, {', '.join(TaskKind)} FROM errands"


class Tasks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, runner: str, kind: TaskKind, subject_id: int) -> OrderId:
        insert = f"INSERT INTO errands (runner, {kind}) VALUES (?, ?)"
        return OrderId.of_task(self._db.insert(insert, [runner, subject_id]))

    def count(self, kind: TaskKind) -> int:
        return int(self._db.value(f"SELECT count({kind}) FROM errands"))

    def checks_by_job(self) -> Counter[int]:
        """How many checks of `--when` are running. Those of removed jobs count under 0."""
        rows = self._db.rows(
            "SELECT coalesce(job_id, 0) FROM errands LEFT JOIN runs ON runs.id = run_id"
            " WHERE run_id IS NOT NULL"
        )
        return Counter(job_id for (job_id,) in rows)

    def all(self, node: str = "") -> list[Task]:
        """With `node`, only those of that cluster node's runners."""
        query = f"{_SELECT} WHERE instr(runner, ?) = 1" if node else _SELECT
        return [
            Task(OrderId.of_task(task_id), runner, kind, subject_id, bool(is_unwanted))
            for task_id, runner, is_unwanted, *subjects in self._db.rows(
                query, [node] if node else []
            )
            for kind, subject_id in zip(TaskKind, subjects, strict=True)
            if subject_id is not None
        ]

    def delete(self, task: Task) -> None:
        self._db.execute("DELETE FROM errands WHERE id = ?", [task.id.row_id])
