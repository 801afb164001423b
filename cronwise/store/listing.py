"""Jobs, runs and events a page at a time, of one group or of all."""

from itertools import islice
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.core.model.run import Run
from cronwise.core.names import folded
from cronwise.store.activity import takes_place
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.events import Events, Stored
from cronwise.store.history import History
from cronwise.store.jobs import IS_LIVE, Jobs

_GROUP = (
    "coalesce((SELECT target FROM links WHERE links.job_id = {} AND tie = 'group'),"
    f" '{DEFAULT_GROUP}')"
)
_JOB_IS_VISIBLE = f"(?1 IS NULL OR {_GROUP.format('jobs.id')} = ?1)"
_IS_FAILING = (
    "state != 'cancelled' AND jobs.id IN"
    " (SELECT job_id FROM streaks UNION SELECT job_id FROM watches WHERE troubled)"
)
_LAST_ID = 2**63 - 1


class Counts(NamedTuple):
    jobs: int  # Active and paused.
    failing: int
    running: int
    queued: int
    dead: int


class Listing:
    """A `group` of None means every group, and a `limit` of -1 means no limit."""

    def __init__(self, db: Database, jobs: Jobs, history: History, events: Events) -> None:
        self._db, self._jobs, self._history, self._events = db, jobs, history, events

    def group_of(self, job_id: int) -> str:
        return str(self._db.value(f"SELECT {_GROUP.format('?')}", [job_id]))

    def ids_by_name(self, group: str) -> dict[str, int]:
        query = f"SELECT CAST(name AS TEXT), id FROM jobs WHERE {_JOB_IS_VISIBLE}"
        return dict(self._db.rows(query, [group]))

    def jobs(
        self, group: str | None, ended_too: bool, part: str, after: str, limit: int
    ) -> list[Job]:
        """The jobs whose name contains `part`, in any case, and sorts after `after`, by name."""
        # The plus keeps SQLite on the name index, so that it can stop at the end of the page.
        return self._by_name("TRUE" if ended_too else f"+{IS_LIVE}", group, part, after, limit)

    def live_or_run(
        self, group: str | None, start: int, end: int, now: int, part: str, after: str, limit: int
    ) -> list[Job]:
        """Like `jobs`, with those ended jobs that have a run in the period."""
        runs = "SELECT 1 FROM runs INDEXED BY runs_by_job WHERE runs.job_id = jobs.id"
        condition = f"(+{IS_LIVE} OR EXISTS ({runs} AND {takes_place(start, end, now)}))"
        return self._by_name(condition, group, part, after, limit)

    def failing(self, group: str | None, after: str, limit: int, part: str = "") -> list[Job]:
        """The jobs whose latest run failed, or that were alerted as overdue or broken."""
        return self._by_name(_IS_FAILING, group, part, after, limit)

    def _by_name(
        self, condition: str, group: str | None, part: str, after: str, limit: int
    ) -> list[Job]:
        wanted = f"{_JOB_IS_VISIBLE} AND {condition} AND name > ?2 ORDER BY name"
        if not part:
            return self._jobs.where(f"{wanted} LIMIT ?3", group, after, limit)
        # SQLite folds only ASCII, and PostgreSQL depends on its locale, so names are compared here.
        query, part = f"SELECT id, CAST(name AS TEXT) FROM jobs WHERE {wanted}", folded(part)
        rows = self._db.rows(query, [group, after])
        ids = (job_id for job_id, name in rows if part in folded(name))
        page = as_list(list(islice(ids, limit if limit >= 0 else None)))
        return self._jobs.where(f"jobs.id IN {each()} ORDER BY name", page)

    def soonest(self, group: str | None, limit: int) -> list[Job]:
        ids = f"SELECT id FROM jobs WHERE state = 'active' AND due_at > 0 AND {_JOB_IS_VISIBLE}"
        return self._jobs.where(
            f"jobs.id IN ({ids} ORDER BY due_at LIMIT ?2) ORDER BY due_at, name", group, limit
        )

    def paused(self, group: str | None, limit: int) -> list[Job]:
        return self._by_name("state = 'paused'", group, "", "", limit)

    def done_with_open_failure(self) -> list[Job]:
        """The jobs that are done, but have a dead letter or a retry that is under way."""
        return self._jobs.where(
            "state = 'done' AND jobs.id IN (SELECT job_id FROM runs INDEXED BY runs_unresolved"
            " WHERE run_state IN ('retrying', 'dead'))"
        )

    def runs(
        self,
        group: str | None,
        job_id: int | None,
        status: str | None,
        before: int | None,
        limit: int,
    ) -> list[Run]:
        """Newest first."""
        condition = f"{_JOB_IS_VISIBLE} AND runs.id < ?2"
        return self._history.page(condition, job_id, status, limit, group, before or _LAST_ID)

    def events(
        self,
        group: str | None,
        job_id: int | None,
        before: int | None,
        limit: int,
        asked_for: bool = False,
    ) -> list[Stored]:
        """A page of events, newest first. Events without a job are in no group.

        With `asked_for`, only the events that name a user are returned.
        """
        own = "" if job_id is None else f"AND events.job_id = {job_id:d}"
        own += """ AND instr(detail, '"by":') > 0""" if asked_for else ""
        in_group = f"events.job_id IS NOT NULL AND {_GROUP.format('events.job_id')} = ?1"
        return self._events.where(
            f"(?1 IS NULL OR {in_group}) AND events.id < ?2 {own} ORDER BY events.id DESC LIMIT ?3",
            *(group, before or _LAST_ID, limit),
        )

    def counts(self, group: str | None) -> Counts:
        runs = "runs INDEXED BY {} CROSS JOIN jobs ON jobs.id = job_id WHERE"
        unfinished = f"{runs.format('runs_unfinished')} finished_at IS NULL AND status ="
        sources = (
            *(f"jobs WHERE {IS_LIVE}", f"jobs WHERE {_IS_FAILING}"),
            f"{unfinished} 'running' AND run_state != 'ahead'",
            f"{runs.format('runs_unfinished')} finished_at IS NULL"
            " AND (status = 'queued' OR run_state = 'ahead')",
            f"{runs.format('runs_dead')} run_state = 'dead'",
        )
        queries = (f"(SELECT count(*) FROM {source} AND {_JOB_IS_VISIBLE})" for source in sources)
        return Counts(*self._db.rows(f"SELECT {', '.join(queries)}", [group])[0])
