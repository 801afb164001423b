"""Finding and deleting what retention no longer keeps."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from cronwise.core.model.run import LogRemoval
from cronwise.core.model.run_state import UNRESOLVED_STATES
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.flows import IN_FLOWS
from cronwise.store.jobs import OLDEST_FOR_UNDO
from cronwise.store.links import IS_EDGE
from cronwise.store.states import is_in

# Events of no run: a job's edits, or (for no job) the daemon's starts and stops.
_OTHER_EVENTS_KEPT = 1000

# A log uses whole blocks of the disk. The triggers that keep the total round up in the same way.
_BLOCK = 4096

_PRUNABLE_COLUMNS = "job_id, id, log_size, finished_at"
_LATER = "SELECT 1 FROM runs later WHERE later.job_id = runs.job_id AND later.id > runs.id"
# A job's last row always stays, and so does the last that really ran.
_HAS_SUCCESSOR = f"EXISTS ({_LATER} AND (runs.started_at IS NULL OR later.started_at IS NOT NULL))"
_IS_IN_A_FLOW = (
    "runs.trigger = 'upstream' OR EXISTS (SELECT 1 FROM links"
    f" WHERE {IS_EDGE} AND target = (SELECT name FROM jobs WHERE id = runs.job_id))"
)
# The run's flow is unfinished, or that flow or an outer one could be resumed from a failure.
_FLOW_NEEDS_IT = (
    f"({_IS_IN_A_FLOW}) AND (EXISTS (SELECT 1 FROM runs other INDEXED BY runs_in_flows"
    f" WHERE {IN_FLOWS} AND other.origin = runs.origin AND other.slot = runs.slot)"
    " OR EXISTS (SELECT 1 FROM runs other INDEXED BY runs_unresolved"
    f" WHERE {is_in(UNRESOLVED_STATES)}"
    " AND other.slot = runs.slot AND instr(runs.origin || '/', other.origin || '/') = 1))"
)
# If the row were pruned before an upstream ended, the job would get a second row. IN_FLOWS is not
# enough here: it leaves out scheduled roots, and a row may cover many slots.
_UPSTREAM_IS_UNFINISHED = (
    f"EXISTS (SELECT 1 FROM links WHERE job_id = runs.job_id AND {IS_EDGE})"
    " AND EXISTS (SELECT 1 FROM runs other INDEXED BY runs_unfinished"
    " WHERE other.finished_at IS NULL AND other.origin = runs.origin"
    " AND other.slot BETWEEN runs.slot AND runs.last_slot AND EXISTS (SELECT 1 FROM links"
    f" WHERE {IS_EDGE} AND target = (SELECT name FROM jobs WHERE id = other.job_id)))"
)
_IS_PRUNABLE = (
    f"run_state = 'finished' AND {_HAS_SUCCESSOR} AND NOT ({_FLOW_NEEDS_IT})"
    f" AND NOT ({_UPSTREAM_IS_UNFINISHED})"
)
# The runs that are kept are counted in the indexes alone, without reading their rows.
_NEWEST_NOT_KEPT = (
    "SELECT id FROM runs INDEXED BY runs_by_job WHERE job_id = ?1 AND id NOT IN"
    " (SELECT id FROM runs INDEXED BY runs_unfinished WHERE job_id = ?1 AND finished_at IS NULL)"
    " ORDER BY id DESC LIMIT 1 OFFSET ?2"
)
_WITH_DEFINITIONS = "FROM jobs CROSS JOIN revisions ON revisions.id = jobs.revision"
_HAS_OWN_LIMITS = """instr(definition, '"keep_') > 0"""


class Prunable(NamedTuple):
    job_id: int
    run_id: int
    log_size: int
    finished_at: int = 0


class Position(NamedTuple):
    """A place among the finished runs, in the order of their age."""

    finished_at: int
    run_id: int


def disk_use(log_size: int) -> int:
    return -(-log_size // _BLOCK) * _BLOCK


class Grown(NamedTuple):
    """Jobs that a batch of events may have left with too much history."""

    job_ids: list[int | None]  # None stands for the events of no job.
    events: int
    last_event: int


class Pruning:
    def __init__(self, db: Database) -> None:
        self._db = db

    def swept_to(self, keep_runs: int) -> int:
        """The last event whose job has been checked against `keep_runs`, or a lower limit."""
        stored = self._db.value("SELECT value FROM meta WHERE key = 'swept'")
        event_id, limit_then = json.loads(stored or "[0, 0]")
        return int(event_id) if limit_then <= keep_runs else 0

    def mark_swept(self, event_id: int, keep_runs: int) -> None:
        self._db.put("meta", "key, value", "swept", json.dumps([event_id, keep_runs]))

    def grown_jobs(self, after_event: int, limit: int) -> Grown | None:
        rows = self._db.rows(
            "SELECT job_id, count(*), max(id), count(*) FILTER"
            " (WHERE kind NOT IN ('job.added', 'run.queued', 'run.started'))"
            " FROM (SELECT id, job_id, kind FROM events WHERE id > ? ORDER BY id LIMIT ?)"
            " AS recent GROUP BY job_id ORDER BY job_id",
            [after_event, limit],
        )
        if not rows:
            return None
        _, counts, event_ids, _ = zip(*rows, strict=True)
        return Grown([job_id for job_id, *_, grew in rows if grew], sum(counts), max(event_ids))

    def beyond_count(self, job_id: int, keep: int, limit: int) -> list[Prunable]:
        return self._select(
            f"INDEXED BY runs_by_job WHERE job_id = ?1 AND id <= ({_NEWEST_NOT_KEPT})"
            f" AND finished_at IS NOT NULL AND {_IS_PRUNABLE} LIMIT ?3",
            [job_id, keep, limit],
        )

    def beyond_count_and_age(
        self, job_id: int, keep: int, cutoff: int, limit: int
    ) -> list[Prunable]:
        """Those that are not among the newest `keep`, and ended before the cutoff."""
        # The search ends at the first run that was made since, so recent rows are never read.
        return self._select(
            "INDEXED BY runs_by_job WHERE job_id = ?1 AND id <= (SELECT min(id) FROM ("
            f"SELECT coalesce(({_NEWEST_NOT_KEPT}), 0) AS id UNION ALL SELECT (SELECT id FROM runs"
            " INDEXED BY runs_by_job WHERE job_id = ?1 AND created_at >= ?3 ORDER BY id LIMIT 1)"
            f") AS bounds) AND finished_at < ?3 AND {_IS_PRUNABLE} LIMIT ?4",
            [job_id, keep, cutoff, limit],
        )

    def with_own_limits(self, job_ids: Iterable[int]) -> list[int]:
        """Those of the jobs that may have `keep_runs` or `keep_days` among their options."""
        query = (
            f"SELECT jobs.id {_WITH_DEFINITIONS} WHERE jobs.id IN {each()} AND {_HAS_OWN_LIMITS}"
        )
        return [job_id for (job_id,) in self._db.rows(query, [as_list(job_ids)])]

    def next_with_own_limits(self, after: int, window: int) -> tuple[list[int], int | None]:
        """The same among the next jobs, and the id to go on from if more remain."""
        rows = self._db.rows(
            f"SELECT jobs.id, {_HAS_OWN_LIMITS} {_WITH_DEFINITIONS} WHERE jobs.id > ?"
            " ORDER BY jobs.id LIMIT ?",
            [after, window],
        )
        reached = rows[-1][0] if len(rows) == window else None
        return [job_id for job_id, has_own in rows if has_own], reached

    def surplus_dead_letters(self, job_id: int | None, keep: int, limit: int) -> list[int]:
        rows = self._db.rows(
            "SELECT id FROM runs INDEXED BY runs_dead WHERE job_id = ? AND run_state = 'dead'"
            " ORDER BY id DESC LIMIT ? OFFSET ?",
            [job_id, limit, keep],
        )
        return [run_id for (run_id,) in rows]

    def oldest_of_job(self, job_id: int, limit: int) -> list[Prunable]:
        rest = "INDEXED BY runs_by_job WHERE job_id = ? ORDER BY id LIMIT ?"
        return self._select(rest, [job_id, limit])

    def finished_before(
        self, cutoff: int, after: Position, window: int
    ) -> tuple[list[Prunable], Position | None]:
        """The prunable ones among the next old runs, and where to go on if more remain."""
        select = f"SELECT {_PRUNABLE_COLUMNS}, {_IS_PRUNABLE} FROM runs INDEXED BY runs_by_age"
        # Two queries, since SQLite seeks by id only among the runs that ended at one instant.
        rows = self._db.rows(
            f"{select} WHERE finished_at = ? AND id > ? AND finished_at < ? ORDER BY id LIMIT ?",
            [*after, cutoff, window],
        )
        rows += self._db.rows(
            f"{select} WHERE finished_at > ? AND finished_at < ? ORDER BY finished_at, id LIMIT ?",
            [after.finished_at, cutoff, window - len(rows)],
        )
        return _chosen(rows), Position(rows[-1][3], rows[-1][1]) if len(rows) == window else None

    def oldest_logs(
        self, after: int, window: int, latest_too: bool
    ) -> tuple[list[Prunable], int | None]:
        """The next runs with logs, and the id to go on from if more remain.

        Without `latest_too`, the run with each job's latest log is left out.
        """
        is_wanted = "TRUE" if latest_too else f"EXISTS ({_LATER} AND later.log_size > 0)"
        rows = self._db.rows(
            f"SELECT {_PRUNABLE_COLUMNS}, {is_wanted} FROM runs INDEXED BY runs_with_logs"
            " WHERE log_size > 0 AND id > ? ORDER BY id LIMIT ?",
            [after, window],
        )
        return _chosen(rows), rows[-1][1] if len(rows) == window else None

    def _select(self, rest: str, parameters: list[int | None]) -> list[Prunable]:
        rows = self._db.rows(f"SELECT {_PRUNABLE_COLUMNS} FROM runs {rest}", parameters)
        return [Prunable(*row) for row in rows]

    def total_log_size(self) -> int:
        return int(self._db.value("SELECT value FROM meta WHERE key = 'log_size'"))

    def forget_logs(self, runs: list[Prunable], why: LogRemoval = LogRemoval.PRUNED) -> None:
        rows = ([why, run.run_id] for run in runs)
        self._db.execute_many("UPDATE runs SET log_size = 0, log_removal = ? WHERE id = ?", rows)

    def delete_runs(self, runs: list[Prunable]) -> None:
        keys = [run[:2] for run in runs]
        self._db.execute_many("DELETE FROM events WHERE job_id = ? AND run_id = ?", keys)
        self._db.execute_many("DELETE FROM runs WHERE job_id = ? AND id = ?", keys)

    def thin_events(self, job_id: int, run_id: int) -> None:
        """Delete all but the first and the latest few events of a row that keeps being extended."""
        events = "SELECT id FROM events WHERE job_id = ?1 AND run_id = ?2"
        self._db.execute(
            f"DELETE FROM events WHERE id IN ({events} ORDER BY id DESC LIMIT -1 OFFSET 20)"
            f" AND id != ({events} ORDER BY id LIMIT 1)",
            [job_id, run_id],
        )

    def trim_records(self, job_id: int | None) -> None:
        """Drop a job's oldest events of no run, and the old revisions that nothing names."""
        others = "FROM events WHERE job_id IS ?1 AND run_id IS NULL"
        self._db.execute(
            f"DELETE {others} AND id <= (SELECT id {others} ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            [job_id, _OTHER_EVENTS_KEPT],
        )
        self._db.execute(
            "DELETE FROM revisions WHERE job_id = ?1"
            " AND id != (SELECT revision FROM jobs WHERE id = ?1)"
            " AND id NOT IN (SELECT revision FROM runs WHERE job_id = ?1)"
            f" AND id < {OLDEST_FOR_UNDO}",
            [job_id],
        )

    def delete_old_events(self, cutoff: int, limit: int) -> int:
        return self._db.execute(
            "DELETE FROM events WHERE id IN (SELECT id FROM events INDEXED BY events_by_age"
            " WHERE run_id IS NULL AND at < ? LIMIT ?)",
            [cutoff, limit],
        )


def _chosen(rows: list[Any]) -> list[Prunable]:
    return [Prunable(*columns) for *columns, is_chosen in rows if is_chosen]
