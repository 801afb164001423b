"""Runs on their way: queued, claimed, and finished."""

import os
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.origins import backfill_of, is_backfill_or_nested
from cronwise.core.model.run import Claim, Outcome, Run, Trigger
from cronwise.core.policy.lanes import encode_lane, lane_of
from cronwise.core.policy.overlap import Load
from cronwise.core.policy.priority import priority_of
from cronwise.store.db.database import Database, as_list, each

_IN_LINE = "job_id = ? AND finished_at IS NULL AND waits_for IS NOT 'upstream'"


class Line(NamedTuple):
    """A new run's standing among the unfinished runs of its job."""

    at_once: int
    held: bool
    waits_for: str | None


class Request(NamedTuple):
    """What a new run is for."""

    origin: str
    slot: int
    trigger: Trigger
    root: int | None  # Without one, it starts no other job.
    root_priority: int | None = None
    trace: str | None = None
    attempt: int = 1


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
    waits_for: str | None
    inputs: str | None


def select_ready(how: str, condition: str) -> str:
    return (
        "SELECT runs.id, runs.job_id, CAST(name AS TEXT), origin, slot, attempt,"
        " CASE WHEN trigger != 'catch_up' THEN runs.due_at END,"
        f" coalesce(trace, substr('{'0' * 32}' || runs.id, length('' || runs.id) + 1)),"
        " CAST(coalesce(definition, '') AS TEXT),"
        f" waits_for, inputs FROM runs {how} CROSS JOIN jobs ON jobs.id = runs.job_id"
        f" LEFT JOIN revisions ON revisions.id = runs.revision WHERE {condition}"
    )


_SELECT_CHOSEN = select_ready("NOT INDEXED", f"runs.id IN {each()}")
# Each term rules out one thing that `finish` or `move_on` would do after a success.
_IS_PLAIN = (
    "attempt = 1 AND NOT exhausted AND NOT guest AND trigger != 'upstream'"
    " AND NOT EXISTS (SELECT 1 FROM streaks WHERE job_id = jobs.id)"
    " AND NOT EXISTS (SELECT 1 FROM links WHERE target = name)"
    " AND NOT EXISTS (SELECT 1 FROM runs other INDEXED BY runs_unfinished"
    " WHERE other.job_id = jobs.id AND other.finished_at IS NULL AND other.id != runs.id)"
)
_SELECT_CLAIMS = (
    "SELECT runs.id, job_id, CAST(name AS TEXT), attempt, runner, started_at, stop_reason,"
    f" abandoned_at, {_IS_PLAIN} FROM runs INDEXED BY runs_running"
    " CROSS JOIN jobs ON jobs.id = runs.job_id WHERE status = 'running' AND waits_for IS NULL"
)
_FINISH = f"UPDATE runs SET {' = ?, '.join(Outcome._fields)} = ? WHERE id = ?"


class Queue:
    def __init__(self, db: Database) -> None:
        self._db = db

    def load(self, job_id: int) -> Load:
        (counts,) = self._db.rows(
            "SELECT count(*) FILTER (WHERE status = 'running' AND NOT guest),"
            " count(*) FILTER (WHERE status = 'queued' AND NOT guest),"
            " count(*) FILTER (WHERE trigger = 'catch_up'), count(*) FILTER"
            " (WHERE status = 'queued' AND NOT held AND NOT guest AND waits_for IS NOT NULL),"
            f" count(*) FILTER (WHERE guest) FROM runs INDEXED BY runs_unfinished WHERE {_IN_LINE}",
            [job_id],
        )
        return Load(*map(int, counts))

    def totals(self) -> Load:
        ((running, unfinished),) = self._db.rows(
            "SELECT (SELECT count(*) FROM runs WHERE status = 'running'),"
            " (SELECT count(*) FROM runs INDEXED BY runs_unfinished WHERE finished_at IS NULL)"
        )
        return Load(running, unfinished - running)

    def busy_workers(self, among: list[int] | None = None) -> int:
        query = "SELECT count(*) FROM runs WHERE status = 'running' AND takes_worker"
        if among is None:
            return int(self._db.value(query))
        return int(self._db.value(f"{query} AND id IN {each()}", [as_list(among)]))

    def add(self, job: Job, request: Request, line: Line, due_at: int, now: int) -> int | None:
        """The new run's id, or None if this attempt at this slot already has a row."""
        origin, slot, trigger, root, root_priority, trace, attempt = request
        lane, priority = lane_of(job.spec), priority_of(job.spec, origin, root_priority)
        inserted = self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, attempt, trigger, status,"
            " created_at, due_at, priority, aged_priority, turn, lane, takes_worker, guest,"
            " at_once, held, waits_for, look_at, root, root_priority, trace)"
            " VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6, 'queued', ?7, ?8, ?9, ?9, ?10, ?11, ?12, ?13,"
            " ?14, ?15, ?16, CASE WHEN ?16 != 'upstream' THEN 0 END, ?17, coalesce(?18, ?9),"
            " ?19) ON CONFLICT DO NOTHING",
            [
                *(job.id, job.revision, origin, slot, attempt, trigger, now, due_at, priority),
                # By its slot, a backfill would go before every run that is on time.
                slot if backfill_of(origin) is None else now,
                *(encode_lane(lane), lane.takes_worker, is_backfill_or_nested(origin), *line),
                *(root, root_priority, trace or os.urandom(16).hex()),
            ],
        )
        return inserted or None

    def add_attempt(self, job: Job, after: Run, due_at: int, now: int, by_hand: bool) -> int:
        """A retry keeps its run's place in the job's line. One asked for by hand goes last."""
        lane = lane_of(job.spec)
        return self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, attempt, trigger, status,"
            " created_at, due_at, look_at, priority, aged_priority, turn, lane, takes_worker,"
            " guest, at_once, held, waits_for, by_hand, root, root_priority, trace, inputs)"
            " SELECT job_id, :revision, origin, slot, slot, attempt + 1, trigger, 'queued', :now,"
            " :due, :due, :priority, :priority, coalesce(turn, slot), :lane, :takes_worker, :guest,"
            " max(1, coalesce(at_once, 1)), :by_hand, 'retry', :by_hand, :root,"
            " coalesce(root_priority, :priority), trace, inputs FROM runs WHERE id = :id",
            {"id": after.id, "revision": job.revision, "now": now, "due": due_at}
            | {"priority": priority_of(job.spec, after.origin, after.root_priority)}
            | {"lane": encode_lane(lane), "takes_worker": lane.takes_worker}
            | {
                "guest": is_backfill_or_nested(after.origin),
                "by_hand": by_hand,
                "root": after.root,
            },
        )

    def follow_revision(self, job: Job, queued: list[Run]) -> None:
        """An edit also applies to the runs that have yet to start."""
        lane = lane_of(job.spec)
        self._db.execute_many(
            "UPDATE runs SET revision = ?1, lane = ?2, takes_worker = ?3, priority = ?4,"
            " aged_priority = ?4, root_priority = CASE WHEN root = job_id THEN ?4"
            " ELSE root_priority END WHERE id = ?5",
            (
                [
                    *(job.revision, encode_lane(lane), lane.takes_worker),
                    *(priority_of(job.spec, run.origin, run.root_priority), run.id),
                ]
                for run in queued
            ),
        )

    def release_held(self, job_id: int, now: int) -> bool:
        """Let a job's runs go, in order, as room allows. Says whether its line has any."""
        in_line = self._db.stream(
            "SELECT id, held, at_once FROM runs INDEXED BY runs_unfinished"
            f" WHERE {_IN_LINE} ORDER BY held, id",
            [job_id],
        )
        released, ahead = [], 0
        for run_id, held, at_once in in_line:
            if held and ahead >= at_once:
                break
            ahead += 1
            if held:
                released.append([now, run_id])
        if released:
            self._db.execute_many(
                "UPDATE runs SET held = FALSE, ready_at = ? WHERE id = ?", released
            )
        return ahead > 0

    def raise_priority(self, run_id: int, priority: int) -> None:
        self._db.execute("UPDATE runs SET aged_priority = ? WHERE id = ?", [priority, run_id])

    def ready(self, run_ids: list[int]) -> list[Ready]:
        """In the order given."""
        rows = {row[0]: row for row in self._db.rows(_SELECT_CHOSEN, [as_list(run_ids)])}
        return [Ready(*rows[run_id]) for run_id in run_ids]

    def claim(self, run_ids: list[int], runner: str, now: int) -> None:
        self._db.execute(
            f"UPDATE runs SET status = 'running', runner = ?, started_at = ? WHERE id IN {each()}",
            [runner, now, as_list(run_ids)],
        )

    def unclaim(self, run_id: int) -> None:
        self._db.execute(
            "UPDATE runs SET status = 'queued', runner = NULL, started_at = NULL WHERE id = ?",
            [run_id],
        )

    def claims(self, node: str = "") -> list[Claim]:
        """Of a cluster's, only those whose runner is that node's."""
        query = f"{_SELECT_CLAIMS} AND instr(runner, ?) = 1" if node else _SELECT_CLAIMS
        return list(map(Claim._make, self._db.rows(query, [node] if node else [])))

    def ask_to_stop(self, run_id: int, reason: str) -> None:
        self._db.execute(
            "UPDATE runs SET stop_reason = coalesce(stop_reason, ?) WHERE id = ?", [reason, run_id]
        )

    def forget_stop(self, run_id: int) -> None:
        self._db.execute("UPDATE runs SET stop_reason = NULL WHERE id = ?", [run_id])

    def abandon(self, run_id: int, now: int) -> None:
        self._db.execute("UPDATE runs SET abandoned_at = ? WHERE id = ?", [now, run_id])

    def finish(self, run_id: int, outcome: Outcome) -> None:
        self._db.execute(_FINISH, [*outcome, run_id])
