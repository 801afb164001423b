"""Backfills, and how far each has got."""

import json
from dataclasses import fields

from cronwise.core.jobs.backfill import Backfill, Progress
from cronwise.store.db.database import Database, as_list, each

_NAMES = [field.name for field in fields(Backfill)]
_KEPT = 100  # Finished backfills to keep for each job.


class Backfills:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, backfill_id: int) -> Backfill | None:
        return next(iter(self._select("id = ?", backfill_id)), None)

    def parallel(self, backfill_id: int) -> int | None:
        """This is asked for each run, so it does not read the row's lists of slots."""
        parallel: int | None = self._db.value(
            "SELECT parallel FROM backfills WHERE id = ?", [backfill_id]
        )
        return parallel

    def newest(self, job_id: int | None) -> list[Backfill]:
        return self._select("job_id = coalesce(?, job_id) ORDER BY id DESC", job_id)

    def _select(self, condition: str, parameter: int | None) -> list[Backfill]:
        query = f"SELECT {', '.join(_NAMES)} FROM backfills WHERE {condition}"
        backfills = [Backfill(*row) for row in self._db.rows(query, [parameter])]
        for backfill in backfills:
            try:
                backfill.open_slots = list(map(int, json.loads(str(backfill.open_slots))))
                backfill.others = list(map(int, json.loads(str(backfill.others))))
            except (ValueError, TypeError):  # Cancel a damaged backfill, so other jobs go on.
                backfill.open_slots, backfill.others, backfill.state = [], [], Progress.CANCELLED
        return backfills

    def save(self, backfill: Backfill) -> None:
        values = vars(backfill) | {
            key: as_list(vars(backfill)[key]) for key in ("open_slots", "others")
        }
        if backfill.id:
            changes = ", ".join(f"{name} = :{name}" for name in _NAMES[1:])
            self._db.execute(f"UPDATE backfills SET {changes} WHERE id = :id", values)
        else:
            names, marks = ", ".join(_NAMES[1:]), ", :".join(_NAMES[1:])
            backfill.id = self._db.insert(
                f"INSERT INTO backfills ({names}) VALUES (:{marks})", values
            )
            self._db.execute(
                "DELETE FROM backfills WHERE id IN (SELECT id FROM backfills WHERE job_id = ?"
                " AND finished_at IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
                [backfill.job_id, _KEPT],
            )

    def failed_slots(self, job_ids: list[int], first: int, last: int) -> list[int]:
        """The slots at which any of these jobs last failed, whatever the run's origin."""
        rows = self._db.rows(
            "SELECT DISTINCT slot FROM runs WHERE status != 'succeeded' AND id IN (SELECT max(id)"
            f" FROM runs WHERE job_id IN {each()} AND slot BETWEEN ? AND ?"
            " AND status IN ('succeeded', 'failed', 'timed_out', 'lost') GROUP BY job_id, slot"
            ") ORDER BY slot",
            [as_list(job_ids), first, last],
        )
        return [slot for (slot,) in rows]
