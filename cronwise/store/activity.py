"""When runs really took place, whatever slots they were for."""

from typing import NamedTuple

from cronwise.core.model.run import FAILURES
from cronwise.store.db.database import Database, as_list, each

# A scheduled row that did not run belongs at its slots. The slot of a backfill is long past, and a
# run that failed to start did so at a time of its own.
_IS_AT_SLOTS = (
    "started_at IS NULL AND origin LIKE 'schedule%'"
    f" AND status NOT IN ({', '.join(repr(str(status)) for status in FAILURES)})"
)
_START = (
    f"CASE WHEN {_IS_AT_SLOTS} THEN slot"
    " ELSE coalesce(started_at, finished_at, runs.created_at) END"
)


def _end(now: int) -> str:
    return (
        f"CASE WHEN finished_at IS NULL THEN {now:d}"
        f" WHEN {_IS_AT_SLOTS} THEN last_slot + 1 ELSE finished_at END"
    )


def takes_place(start: int, end: int, now: int) -> str:
    """A condition on `runs`. The period does not include its end."""
    return f"{_START} < {end:d} AND ({_end(now)} > {start:d} OR {_START} >= {start:d})"


class Stretch(NamedTuple):
    """Runs of one job, with one status, that started close together."""

    job_id: int
    status: str
    start: int
    end: int
    slots: int
    newest_run_id: int


class Activity:
    def __init__(self, db: Database) -> None:
        self._db = db

    def during(
        self, job_ids: list[int], start: int, end: int, now: int, step: int
    ) -> list[Stretch]:
        """Oldest first. The runs that start in the same `step` of the period are combined."""
        rows = self._db.rows(
            f"SELECT job_id, status, min({_START}), max({_end(now)}),"
            " CAST(sum(slots) AS BIGINT), max(id) FROM runs INDEXED BY runs_by_job"
            f" WHERE job_id IN {each()} AND {takes_place(start, end, now)}"
            f" GROUP BY job_id, status, ({_START} - {start - step:d}) / {step:d} ORDER BY 3, 6",
            [as_list(job_ids)],
        )
        return list(map(Stretch._make, rows))
