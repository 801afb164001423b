"""Reading runs, and recording the slots that did not run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.cause import Cause
from cronwise.core.model.lanes import decode_lane
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import UNFINISHED, Run, SlotRange, Status, Trigger
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.store.causes import decode_cause, encode_cause
from cronwise.store.changes import Changes, NotRun
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.periods import runs_within

DEAD = "dead"  # Not a status, but accepted as a status filter.

_RUNS_PER_QUERY = 500
_SPELLINGS = {"job": "CAST(name AS TEXT)", "state": "run_state"}
_COLUMNS = ", ".join(_SPELLINGS.get(name, f"runs.{name}") for name in Run._fields)


class UnrunRow(NamedTuple):
    """What a row says about slots that did not run."""

    origin: Origin
    trigger: Trigger
    status: Status
    cause: Cause


class History:
    def __init__(self, db: Database, changes: Changes) -> None:
        self._db, self._changes = db, changes

    def get(self, run_id: int) -> Run | None:
        return next(iter(self._select("runs.id = ?", run_id)), None)

    def newest(
        self,
        job_id: int | None,
        status: str | None = None,
        limit: int = -1,
        period: Period = ALL_TIME,
    ) -> list[Run]:
        return self.page(runs_within(period), job_id, status, limit)

    def with_output(self, job_id: int | None, period: Period) -> Iterator[Run]:
        """The runs that printed something or still may, in the order in which they started."""
        own = "" if job_id is None else f"AND job_id = {job_id:d}"
        rows = self._db.rows(
            "SELECT id FROM runs WHERE started_at IS NOT NULL AND (output_size > 0"
            f" OR finished_at IS NULL) AND {runs_within(period)} {own} ORDER BY started_at, id"
        )
        for start in range(0, len(rows), _RUNS_PER_QUERY):
            runs = self.these(run_id for (run_id,) in rows[start : start + _RUNS_PER_QUERY])
            yield from sorted(runs, key=lambda run: run.started_at or 0)

    def last_without_line_times(self) -> int:
        """The highest id of a run from a release that did not store when lines were printed."""
        return int(self._db.value("SELECT value FROM meta WHERE key = 'last_old_run'") or 0)

    def page(
        self, condition: str, job_id: int | None, status: str | None, limit: int, *values: object
    ) -> list[Run]:
        """The runs that meet the condition, newest first."""
        conditions, index = [condition], ""
        if job_id is not None:
            conditions.append("job_id = ?")
            values, index = (*values, job_id), "runs_by_job"
        if status is not None:
            conditions.append(
                "run_state = 'dead'" if status == DEAD else f"status = '{Status(status)}'"
            )
        # These match the text of the partial indexes, so a rare status needs no scan.
        if status == DEAD:
            index = "runs_dead"
        elif status in UNFINISHED:
            conditions.append("finished_at IS NULL")
            index = "runs_unfinished"
        elif job_id is None and status not in (None, Status.SUCCEEDED):
            conditions.append("finished_at IS NOT NULL AND status != 'succeeded'")
            index = "runs_unusual"
        condition = f"{' AND '.join(conditions)} ORDER BY runs.id DESC LIMIT ?"
        return self._select(condition, *values, limit, index=index)

    def latest_started(self, job_id: int) -> Run | None:
        condition = "job_id = ? AND started_at IS NOT NULL ORDER BY runs.id DESC LIMIT 1"
        return next(iter(self._select(condition, job_id, index="runs_by_job")), None)

    def after(self, job_id: int, run_id: int) -> list[Run]:
        condition = "job_id = ? AND runs.id > ? ORDER BY runs.id"
        return self._select(condition, job_id, run_id, index="runs_by_job")

    def attempts(self, run: Run) -> list[Run]:
        """The stored attempts of this run, oldest first."""
        condition = "job_id = ? AND origin = ? AND slot = ? ORDER BY attempt"
        return self._select(condition, run.job_id, run.origin, run.slot, index="runs_once")

    def last_attempts(self, job_id: int, origin: Origin, slot: int) -> list[Run]:
        """The last two attempts at a slot, newest first. A row may cover a range of slots."""
        condition = "job_id = ? AND origin = ? AND slot <= ? ORDER BY slot DESC, attempt DESC"
        rows = self._select(f"{condition} LIMIT 2", job_id, origin, slot, index="runs_once")
        return [row for row in rows if row.slot == rows[0].slot and row.last_slot >= slot]

    def has_row(self, job_id: int, origin: Origin, slot: int) -> bool:
        """Whether `last_attempts` would find any."""
        last_slot = self._db.value(
            "SELECT last_slot FROM runs INDEXED BY runs_once WHERE job_id = ? AND origin = ?"
            " AND slot <= ? ORDER BY slot DESC, attempt DESC LIMIT 1",
            [job_id, origin, slot],
        )
        return last_slot is not None and last_slot >= slot

    def starting_within(self, job_id: int, origin: Origin, first: int, last: int) -> list[Run]:
        condition = "job_id = ? AND origin = ? AND slot BETWEEN ? AND ? ORDER BY slot, attempt"
        return self._select(condition, job_id, origin, first, last, index="runs_once")

    def where(self, index: str, condition: str, *parameters: object) -> list[Run]:
        """Select runs by a SQL condition. Only other parts of the store should call this."""
        return self._select(condition, *parameters, index=index)

    def unfinished(self, limit: int) -> list[Run]:
        condition = "finished_at IS NULL ORDER BY status DESC, runs.id LIMIT ?"
        return self._select(condition, limit, index="runs_unfinished")

    def unfinished_of(self, job_id: int) -> list[Run]:
        condition = "job_id = ? AND finished_at IS NULL ORDER BY runs.id"
        return self._select(condition, job_id, index="runs_unfinished")

    def unfinished_among(self, job_ids: Iterable[int]) -> list[Run]:
        condition = f"job_id IN {each()} AND finished_at IS NULL ORDER BY runs.id"
        return self._select(condition, as_list(job_ids), index="runs_unfinished")

    def next_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) + 1 FROM runs"))

    def these(self, run_ids: Iterable[int]) -> list[Run]:
        return self._select(f"runs.id IN {each()} ORDER BY runs.id", as_list(run_ids))

    def ended(self, limit: int) -> list[Run]:
        condition = "finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT ?"
        return self._select(condition, limit, index="runs_by_age")

    def dead(self, job_id: int | None) -> list[Run]:
        """Newest first."""
        return self.newest(job_id, DEAD)

    def touching(self, job_id: int, first: int, last: int) -> list[Run]:
        """The rows whose slots may lie in this range, oldest first."""
        condition = "job_id = ? AND last_slot >= ? AND slot <= ? ORDER BY runs.id"
        return self._select(condition, job_id, first, last, index="runs_by_job")

    def beginning_flows(
        self, job_ids: list[int], period: Period, limit: int, alone_too: bool
    ) -> list[Run]:
        """The first attempts that no other run led to, from the newest slot to the oldest.

        A plain `run`, without the jobs that follow, counts only with `alone_too`.
        """
        begins = "root = job_id OR (trigger != 'upstream' AND origin NOT LIKE 'manual.%')"
        condition = (
            f"job_id IN {each()} AND last_slot >= ? AND slot <= ? AND attempt = 1"
            f" AND ({'TRUE' if alone_too else begins})"
            " ORDER BY last_slot DESC, runs.id DESC LIMIT ?"
        )
        return self._select(condition, as_list(job_ids), *period, limit, index="runs_by_job")

    def dead_in(self, origin: Origin) -> list[Run]:
        condition = "run_state = 'dead' AND origin = ? ORDER BY slot, runs.id"
        return self._select(condition, origin, index="runs_dead")

    def reaching_past(self, job_id: int, origin: Origin, instant: int) -> list[Run]:
        return self._select("job_id = ? AND origin = ? AND last_slot > ?", job_id, origin, instant)

    def _select(self, condition: str, *parameters: object, index: str = "") -> list[Run]:
        source = f"runs {index and f'INDEXED BY {index}'} CROSS JOIN jobs ON jobs.id = job_id"
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM {source} WHERE {condition}", parameters)
        return self._with_current_names(list(map(_run, rows)))

    def _with_current_names(self, runs: list[Run]) -> list[Run]:
        """A job that a cause refers to may have been renamed since."""
        job_ids = {run.cause.job_id for run in runs if run.cause and run.cause.job_id}
        if not job_ids:
            return runs
        query = f"SELECT id, CAST(name AS TEXT) FROM jobs WHERE id IN {each()}"
        names = dict(self._db.rows(query, [as_list(job_ids)]))
        return [
            run._replace(cause=run.cause._replace(job=name))
            if run.cause and (name := names.get(run.cause.job_id)) and name != run.cause.job
            else run
            for run in runs
        ]

    def add_not_run(self, job: Job, row: UnrunRow, not_run: NotRun, now: int) -> int | None:
        """The new row's id, or None if its first slot already has one."""
        inserted = self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, trigger, status, cause, slot, last_slot,"
            " slots, created_at, finished_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            [job.id, job.revision, *row[:3], encode_cause(row.cause), *not_run.slots, now, now],
        )
        if inserted:
            self._changes.runs[inserted] = not_run
        return inserted or None

    def log_removal(self, run_id: int) -> str | None:
        """A `LogRemoval`, if cronwise itself gave up the run's log."""
        why: str | None = self._db.value("SELECT log_removal FROM runs WHERE id = ?", [run_id])
        return why

    def set_mail_error(self, run_id: int, error: str) -> None:
        self._db.execute("UPDATE runs SET mail_error = ? WHERE id = ?", [error, run_id])

    def extend(self, row: Run, more: NotRun, now: int) -> None:
        """Makes a row of slots that did not run stand for the next ones too."""
        whole = SlotRange(row.slot, more.slots.last, row.slots + more.slots.slots)
        is_pending = row.id in self._changes.runs
        self._set_slots(row, whole, now)
        self._changes.runs[row.id] = more._replace(slots=whole) if is_pending else more

    def shorten(self, row: Run, kept: NotRun, now: int) -> None:
        self._set_slots(row, kept.slots, now)
        self._changes.runs[row.id] = kept

    def _set_slots(self, row: Run, slots: SlotRange, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET last_slot = ?, slots = ?, finished_at = ? WHERE id = ?",
            [slots.last, slots.slots, now, row.id],
        )

    def take_back(self, row: Run) -> None:
        """Deletes a row that never started, so that its slots can come again."""
        self._db.execute("DELETE FROM events WHERE job_id = ? AND run_id = ?", [row.job_id, row.id])
        self._db.execute("DELETE FROM runs WHERE id = ?", [row.id])
        self._changes.job_ids.add(row.job_id)


def _run(row: Sequence[Any]) -> Run:
    origin, lane, cause, stop_cause = row[-4:]
    causes = cause and decode_cause(cause), stop_cause and decode_cause(stop_cause)
    return Run._make((*row[:-4], Origin(origin), decode_lane(lane), *causes))
