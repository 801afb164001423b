"""Runs on their way: queued, claimed, and finished."""

from typing import NamedTuple

from cronwise.core.job import Job
from cronwise.core.overlap import Load
from cronwise.core.run import Claim, Outcome, Run, Trigger, Wait
from cronwise.core.spec import PRIORITIES
from cronwise.store.database import Database

_HIGHEST_BY_WAITING = PRIORITIES.index("high")
_READY = "status = 'queued' AND NOT held AND waits_for IS NULL"


class Line(NamedTuple):
    """A new run's standing among the unfinished runs of its job."""

    at_once: int
    held: bool


class Ready(NamedTuple):
    """A queued run, with all that it takes to start it."""

    id: int
    job_id: int
    job: str
    origin: str
    slot: int
    attempt: int
    due_at: int | None  # Unless it is being caught up.
    trace: str
    definition: str


def select_ready(index: str, condition: str) -> str:
    return (
        "SELECT runs.id, runs.job_id, CAST(name AS TEXT), origin, slot, attempt,"
        " CASE WHEN trigger != 'catch_up' THEN runs.due_at END,"
        " coalesce(trace, printf('%032x', runs.id)), CAST(coalesce(definition, '') AS TEXT)"
        f" FROM runs INDEXED BY {index} CROSS JOIN jobs ON jobs.id = runs.job_id"
        f" LEFT JOIN revisions ON revisions.id = runs.revision WHERE {condition}"
    )


_SELECT_READY = select_ready("runs_ready", _READY)
_FINISH = f"UPDATE runs SET {' = ?, '.join(Outcome._fields)} = ? WHERE id = ?"


class Queue:
    def __init__(self, db: Database) -> None:
        self._db = db

    def load(self, job_id: int) -> Load:
        (counts,) = self._db.rows(
            "SELECT total(status = 'running'), total(status = 'queued'),"
            " total(trigger = 'catch_up'),"
            " total(status = 'queued' AND NOT held AND waits_for IS NOT NULL)"
            " FROM runs INDEXED BY runs_unfinished WHERE job_id = ? AND finished_at IS NULL",
            [job_id],
        )
        return Load(*map(int, counts))

    def totals(self) -> Load:
        ((running, unfinished),) = self._db.rows(
            "SELECT (SELECT count(*) FROM runs WHERE status = 'running'),"
            " (SELECT count(*) FROM runs INDEXED BY runs_unfinished WHERE finished_at IS NULL)"
        )
        return Load(running, unfinished - running)

    def busy_workers(self) -> int:
        return int(self._db.value("SELECT total(takes_worker) FROM runs WHERE status = 'running'"))

    def add(
        self, job: Job, origin: str, slot: int, trigger: Trigger, line: Line, due_at: int, now: int
    ) -> int | None:
        """The new run's id, or None if this slot already has a row."""
        spec = job.spec
        inserted = self._db.execute(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, trigger, status,"
            " created_at, due_at, priority, aged_priority, at_once, held, takes_worker, waits_for,"
            " look_at, trace) VALUES (?1, ?2, ?3, ?4, ?4, ?5, 'queued', ?6, ?7, ?8, ?8, ?9, ?10,"
            " ?11, nullif(?12, ''), 0, lower(hex(randomblob(16)))) ON CONFLICT DO NOTHING",
            [
                *(job.id, job.revision, origin, slot, trigger, now, due_at),
                *(PRIORITIES.index(spec.priority), *line, not spec.at_boot),
                Wait.CONDITION if spec.when else "",
            ],
        )
        return inserted.lastrowid if inserted.rowcount else None

    def add_attempt(self, job: Job, after: Run, due_at: int, now: int, by_hand: bool) -> int:
        """A retry keeps its run's place in the job's line. One asked for by hand goes last."""
        inserted = self._db.execute(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, attempt, trigger, status,"
            " created_at, due_at, look_at, priority, aged_priority, at_once, held, takes_worker,"
            " waits_for, by_hand, place, trace) SELECT job_id, :revision, origin, slot, slot,"
            " attempt + 1, trigger, 'queued', :now, :due, :due, :priority, :priority, at_once,"
            " :by_hand, takes_worker, 'retry', :by_hand,"
            " CASE WHEN NOT :by_hand THEN coalesce(place, id) END, trace FROM runs WHERE id = :id",
            {"id": after.id, "revision": job.revision, "now": now, "due": due_at}
            | {"priority": PRIORITIES.index(job.spec.priority), "by_hand": by_hand},
        )
        return inserted.lastrowid or 0

    def follow_revision(self, job: Job) -> None:
        """An edit also applies to the runs that have yet to start."""
        self._db.execute(
            "UPDATE runs INDEXED BY runs_unfinished SET revision = ?1, priority = ?2,"
            " aged_priority = ?2 WHERE job_id = ?3 AND finished_at IS NULL AND status = 'queued'",
            [job.revision, PRIORITIES.index(job.spec.priority), job.id],
        )

    def release_held(self, job_id: int, now: int) -> bool:
        """Let a job's runs go, in order, as room allows. Says whether it has any unfinished."""
        unfinished = self._db.stream(
            "SELECT id, held, at_once FROM runs INDEXED BY runs_unfinished"
            " WHERE job_id = ? AND finished_at IS NULL ORDER BY coalesce(place, id)",
            [job_id],
        )
        released, ahead = [], 0
        for run_id, held, at_once in unfinished:
            if held and ahead >= at_once:
                break
            ahead += 1
            if held:
                released.append([now, run_id])
        if released:
            self._db.execute_many("UPDATE runs SET held = 0, ready_at = ? WHERE id = ?", released)
        return ahead > 0

    def age(self, now: int, ageing: int) -> None:
        since = "max(created_at, coalesce(due_at, 0))"  # A retry's delay does not count.
        aged = f"min({_HIGHEST_BY_WAITING}, priority + (:now - {since}) / :ageing)"
        self._db.execute(
            f"UPDATE runs INDEXED BY runs_ready SET aged_priority = {aged}"
            f" WHERE {_READY} AND aged_priority < {aged}",
            {"now": now, "ageing": ageing},
        )

    def ready(self, free_workers: int) -> list[Ready]:
        """Who runs next: those that take no worker, then by priority, then the earliest slot."""
        rows = self._db.rows(f"{_SELECT_READY} AND takes_worker = 0")
        if free_workers > 0:
            rows += self._db.rows(
                f"{_SELECT_READY} AND takes_worker = 1"
                " ORDER BY aged_priority DESC, slot, runs.id LIMIT ?",
                [free_workers],
            )
        return [Ready(*row) for row in rows]

    def ready_run(self, run_id: int) -> list[Ready]:
        return [Ready(*row) for row in self._db.rows(f"{_SELECT_READY} AND runs.id = ?", [run_id])]

    def claim(self, run_id: int, runner: str, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET status = 'running', runner = ?, started_at = ? WHERE id = ?",
            [runner, now, run_id],
        )

    def unclaim(self, run_id: int) -> None:
        self._db.execute(
            "UPDATE runs SET status = 'queued', runner = NULL, started_at = NULL WHERE id = ?",
            [run_id],
        )

    def claims(self) -> list[Claim]:
        rows = self._db.rows(
            "SELECT runs.id, job_id, CAST(name AS TEXT), attempt, runner, takes_worker,"
            " started_at, stop_reason, abandoned_at FROM runs INDEXED BY runs_running"
            " CROSS JOIN jobs ON jobs.id = job_id WHERE status = 'running'"
        )
        return [Claim(*row) for row in rows]

    def ask_to_stop(self, run_id: int, reason: str) -> None:
        self._db.execute(
            "UPDATE runs SET stop_reason = coalesce(stop_reason, ?) WHERE id = ?", [reason, run_id]
        )

    def abandon(self, run_id: int, now: int) -> None:
        self._db.execute("UPDATE runs SET abandoned_at = ? WHERE id = ?", [now, run_id])

    def finish(self, run_id: int, outcome: Outcome) -> None:
        self._db.execute(_FINISH, [*outcome, run_id])
