"""The ready runs that wait for a worker, and those that a daemon has found to wait too long."""

from typing import NamedTuple

from cronwise.core.model.lanes import Lane, decode_lane, encode_lane
from cronwise.core.model.origin import BACKFILL_PREFIX
from cronwise.store.db.database import Database, as_list, each

_FROM_LANE = "FROM runs INDEXED BY runs_ready WHERE run_state = 'ready' AND lane = ?"


class Stall(NamedTuple):
    run_id: int
    job_id: int
    lane: Lane
    reported_at: int


class Holder(NamedTuple):
    """A job whose runs have workers."""

    job: str
    lane: Lane
    runs: int
    since: int  # When the oldest of them started.


class Stalls:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count_ready(self, lane: Lane) -> int:
        return int(self._db.value(f"SELECT count(*) {_FROM_LANE}", [encode_lane(lane)]))

    def ready_except_backfills(self, lane: Lane) -> list[int]:
        query = f"SELECT id {_FROM_LANE} AND instr(origin, '{BACKFILL_PREFIX}') != 1"
        return [run_id for (run_id,) in self._db.rows(query, [encode_lane(lane)])]

    def oldest_of_each_job(self, run_ids: list[int]) -> list[tuple[int, int]]:
        """Pairs of a job and a run, among those of these runs that are still ready."""
        return self._db.rows(
            f"SELECT job_id, min(id) FROM runs NOT INDEXED WHERE id IN {each()}"
            " AND run_state = 'ready' GROUP BY job_id ORDER BY 2",
            [as_list(run_ids)],
        )

    def reported(self) -> list[Stall]:
        """The runs that were reported as stalled and are still ready, oldest first."""
        rows = self._db.rows(
            "SELECT runs.id, runs.job_id, lane, max(at) FROM events INDEXED BY events_stalled"
            " CROSS JOIN runs ON runs.id = run_id WHERE kind = 'run.stalled'"
            " AND +run_state = 'ready' GROUP BY 1, 2, 3 ORDER BY 1"
        )
        return [Stall(run, job, decode_lane(lane), at) for run, job, lane, at in rows]

    def holders(self) -> list[Holder]:
        """Those with the most workers come first."""
        rows = self._db.rows(
            "SELECT CAST(name AS TEXT), lane, count(*), CAST(min(started_at) AS BIGINT)"
            " FROM runs INDEXED BY runs_running CROSS JOIN jobs ON jobs.id = runs.job_id"
            " WHERE status = 'running' AND takes_worker GROUP BY 1, 2 ORDER BY 3 DESC, 4, 1"
        )
        return [Holder(job, decode_lane(lane), runs, at or 0) for job, lane, runs, at in rows]
