"""How a job stands: its newest runs, in the order of their slots.

That is the order of their ids, except for reruns. So only the reruns after the newest other runs
have to be sorted, and no index on slots is needed.
"""

from collections.abc import Sequence

from cronwise.core.model.origin import BACKFILL_PREFIX, FOR_SLOT_PREFIX
from cronwise.core.model.run import VERDICTS, RunSummary, Status
from cronwise.store.db.database import Database

_IS_RERUN = f"(attempt > 1 OR origin LIKE '{BACKFILL_PREFIX}%' OR origin LIKE '{FOR_SLOT_PREFIX}%')"
_COLUMNS = f"id, status, finished_at, last_slot, {_IS_RERUN} AS is_rerun"
_OF_JOB = "FROM runs INDEXED BY runs_by_job WHERE job_id = ?1"
_ROWS_FOR_EACH_SLOT = 50


class Standing:
    def __init__(self, db: Database) -> None:
        self._db = db

    def recent(self, job_id: int, limit: int) -> list[RunSummary]:
        """The newest by id. Only one queued run is included, so that they do not hide results."""
        rows = self._db.rows(
            f"SELECT * FROM (SELECT {_COLUMNS} FROM runs INDEXED BY runs_unfinished"
            " WHERE job_id = ?1 AND finished_at IS NULL AND status = 'queued' LIMIT 1) AS q"
            f" UNION ALL SELECT * FROM (SELECT {_COLUMNS} {_OF_JOB} AND status != 'queued'"
            " ORDER BY id DESC LIMIT ?2) AS others LIMIT ?2",
            [job_id, limit],
        )
        return list(map(RunSummary._make, rows))

    def recent_slots(self, job_id: int, limit: int) -> list[RunSummary]:
        """One run for each of the newest slots: the last that started, or else the first."""
        condition = f"(started_at IS NOT NULL OR NOT {_IS_RERUN})"
        by_slot: dict[int, RunSummary] = {}
        for run in self._by_slot(job_id, condition, limit, limit * _ROWS_FOR_EACH_SLOT):
            by_slot.setdefault(run.slot, run)
        queued = [run for run in by_slot.values() if run.status == Status.QUEUED]
        return [run for run in by_slot.values() if run not in queued[:-1]][:limit]

    def newest(self, job_id: int, statuses: Sequence[Status] = VERDICTS) -> RunSummary | None:
        """Of the runs with these statuses, the last one for the newest slot."""
        return next(iter(self._by_slot(job_id, _has_status(statuses), 1, 1)), None)

    def superseding(self, job_id: int, run_id: int) -> RunSummary | None:
        """If the run is a rerun, the result of a newer slot, by which the job stands instead."""
        slot = self._db.value(f"SELECT slot FROM runs WHERE id = ? AND {_IS_RERUN}", [run_id])
        newest = None if slot is None else self.newest(job_id)
        return newest if newest and newest.slot > slot else None

    def last_success_at(self, job_id: int) -> int | None:
        """For whichever slot it was."""
        query = f"SELECT finished_at {_OF_JOB} AND status = 'succeeded' ORDER BY id DESC LIMIT 1"
        finished_at: int | None = self._db.value(query, [job_id])
        return finished_at

    def _by_slot(self, job_id: int, condition: str, others: int, limit: int) -> list[RunSummary]:
        """The newest `others` runs that are no reruns, and all that came after them."""
        oldest = (
            f"SELECT id {_OF_JOB} AND {condition} AND NOT {_IS_RERUN}"
            f" ORDER BY id DESC LIMIT 1 OFFSET {others - 1:d}"
        )
        rows = self._db.rows(
            f"SELECT {_COLUMNS} {_OF_JOB} AND {condition} AND id >= coalesce(({oldest}), 0)"
            " ORDER BY last_slot DESC, id DESC LIMIT ?2",
            [job_id, limit],
        )
        return list(map(RunSummary._make, rows))


def _has_status(statuses: Sequence[Status]) -> str:
    return f"status IN ({', '.join(repr(status.value) for status in statuses)})"
