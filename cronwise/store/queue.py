"""Unfinished runs: adding them to their jobs' queues, and claiming them for a runner."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.lanes import encode_lane
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Claim, Run, Status, Trigger
from cronwise.core.model.run_state import RunState, Transition
from cronwise.core.model.waits import Wait
from cronwise.core.policy.lanes import lane_of
from cronwise.core.policy.overlap import Load
from cronwise.core.policy.priority import priority_of
from cronwise.store.causes import decode_cause
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.jobs import IS_LIVE
from cronwise.store.states import States

IN_JOB_QUEUE = "job_id = ? AND finished_at IS NULL AND run_state != 'joining'"


class Placement(NamedTuple):
    """Where a new run stands among the unfinished runs of its job."""

    state: RunState
    at_once: int = 1  # How many runs of its job may be running, itself included.
    waits_for: Wait | None = None


class Request(NamedTuple):
    """What a new run is for."""

    origin: Origin
    slot: int
    trigger: Trigger
    root: int | None  # Without one, it starts no other job.
    root_priority: int | None = None
    trace: str | None = None
    attempt: int = 1
    variables: str | None = None


class Ready(NamedTuple):
    """A queued run, with all that it takes to start it."""

    id: int
    job_id: int
    job: str
    origin: str
    slot: int
    attempt: int
    due_at: int | None  # None for a catch-up run.
    trace: str
    definition: str
    state: str
    waits_for: str | None
    waiting_since: int | None
    inputs: str | None
    variables: str | None
    root: int | None  # That of its first attempt, if it is being retried alone.


def select_ready(how: str, condition: str) -> str:
    return (
        "SELECT runs.id, runs.job_id, CAST(name AS TEXT), origin, slot, attempt,"
        " CASE WHEN trigger != 'catch_up' THEN runs.due_at END,"
        f" coalesce(trace, substr('{'0' * 32}' || runs.id, length('' || runs.id) + 1)),"
        " CAST(coalesce(definition, '') AS TEXT),"
        " run_state, waits_for, waiting_since, inputs, variables, coalesce(root, (SELECT root"
        " FROM runs AS one WHERE one.job_id = runs.job_id AND one.origin = runs.origin"
        " AND one.slot = runs.slot AND one.attempt = 1))"
        f" FROM runs {how} CROSS JOIN jobs ON jobs.id = runs.job_id"
        f" LEFT JOIN revisions ON revisions.id = runs.revision WHERE {condition}"
    )


_SELECT_CHOSEN = select_ready("NOT INDEXED", f"runs.id IN {each()}")
_SELECT_CLAIMS = (
    "SELECT runs.id, job_id, CAST(name AS TEXT), attempt, runner, started_at, abandoned_at,"
    " stop_cause, run_state = 'ahead', CASE WHEN trigger != 'catch_up' THEN runs.due_at END"
    " FROM runs INDEXED BY runs_running CROSS JOIN jobs ON jobs.id = runs.job_id"
    " WHERE status = 'running' AND run_state IN ('ahead', 'running', 'orphaned')"
)


class Queue:
    def __init__(self, db: Database, states: States, changes: Changes) -> None:
        self._db, self._states, self._changes = db, states, changes

    def load(self, job_id: int) -> Load:
        (counts,) = self._db.rows(
            "SELECT count(*) FILTER (WHERE status = 'running' AND NOT guest),"
            " count(*) FILTER (WHERE status = 'queued' AND NOT guest),"
            " count(*) FILTER (WHERE trigger = 'catch_up'), count(*) FILTER"
            " (WHERE run_state IN ('waiting', 'checking') AND NOT guest),"
            " count(*) FILTER (WHERE guest)"
            f" FROM runs INDEXED BY runs_unfinished WHERE {IN_JOB_QUEUE}",
            [job_id],
        )
        return Load(*map(int, counts))

    def idle_among(self, job_ids: Iterable[int]) -> set[int]:
        """The jobs that have no unfinished run."""
        rows = self._db.rows(
            f"SELECT id FROM jobs NOT INDEXED WHERE id IN {each()} AND (SELECT min(id) FROM runs"
            " INDEXED BY runs_unfinished WHERE job_id = jobs.id AND finished_at IS NULL) IS NULL",
            [as_list(job_ids)],
        )
        return {job_id for (job_id,) in rows}

    def totals(self) -> Load:
        ((running, unfinished),) = self._db.rows(
            "SELECT (SELECT count(*) FROM runs WHERE status = 'running'),"
            " (SELECT count(*) FROM runs INDEXED BY runs_unfinished WHERE finished_at IS NULL)"
        )
        return Load(running, unfinished - running)

    def busy_workers(self, among: list[int] | None = None) -> int:
        query = "SELECT count(*) FROM runs WHERE status = 'running' AND takes_worker"
        query += " AND run_state != 'ahead'"
        if among is None:
            return int(self._db.value(query))
        return int(self._db.value(f"{query} AND id IN {each()}", [as_list(among)]))

    def add(
        self, job: Job, request: Request, placement: Placement, due_at: int, now: int
    ) -> int | None:
        """The new run's id, or None if this attempt at this slot already has a row."""
        origin, slot, trigger, root, root_priority, trace, attempt, variables = request
        lane, priority = lane_of(job.spec), priority_of(job.spec, origin, root_priority)
        inserted = self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, attempt, trigger, status,"
            " created_at, due_at, priority, aged_priority, turn, lane, takes_worker, guest,"
            " run_state, at_once, waits_for, look_at, root, root_priority, trace, variables)"
            " VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6, 'queued', ?7, ?8, ?9, ?9, ?10, ?11, ?12, ?13,"
            " ?14, ?15, ?16, 0, ?17, coalesce(?18, ?9),"
            " ?19, ?20) ON CONFLICT DO NOTHING",
            [
                *(job.id, job.revision, origin, slot, attempt, trigger, now, due_at, priority),
                # Ordered by slot, backfill runs would go before all scheduled runs.
                slot if origin.backfill_id is None else now,
                *(encode_lane(lane), lane.takes_worker, origin.is_backfill_or_nested, *placement),
                *(root, root_priority, trace or os.urandom(16).hex(), variables),
            ],
        )
        if inserted and placement.state != RunState.READY:
            self._changes.runs[inserted] = None
        return inserted or None

    def add_attempt(self, job: Job, after: Run, due_at: int, now: int, by_hand: bool) -> int:
        """A retry keeps its run's place in the job's queue. One asked for by hand goes last."""
        lane = lane_of(job.spec)
        if by_hand:
            self._changes.job_ids.add(job.id)
        return self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, slot, last_slot, attempt, trigger, status,"
            " created_at, due_at, look_at, priority, aged_priority, turn, lane, takes_worker,"
            " guest, at_once, run_state, waits_for, by_hand, root, root_priority, trace, inputs,"
            " variables)"
            " SELECT job_id, :revision, origin, slot, slot, attempt + 1, trigger, 'queued', :now,"
            " :due, :due, :priority, :priority, coalesce(turn, slot), :lane, :takes_worker, :guest,"
            " max(1, coalesce(at_once, 1)), :state, 'retry', :by_hand, :root,"
            " coalesce(root_priority, :priority), trace, inputs, variables"
            " FROM runs WHERE id = :id",
            {"id": after.id, "revision": job.revision, "now": now, "due": due_at}
            | {"priority": priority_of(job.spec, after.origin, after.root_priority)}
            | {"lane": encode_lane(lane), "takes_worker": lane.takes_worker}
            | {"guest": after.origin.is_backfill_or_nested, "root": after.root}
            | {"by_hand": by_hand, "state": RunState.HELD if by_hand else RunState.WAITING},
        )

    def follow_revision(self, job: Job, queued: list[Run]) -> None:
        """An edit also applies to the runs that have yet to start."""
        lane = lane_of(job.spec)
        if queued:
            self._changes.job_ids.add(job.id)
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

    def release_held(self, job_id: int, limit: Callable[[Origin], int], now: int) -> bool:
        """Release held runs in order, as far as `limit` allows. Return whether any were."""
        queue = self._db.stream(
            "SELECT id, run_state = 'held', at_once, waits_for, origin FROM runs"
            f" INDEXED BY runs_unfinished WHERE {IN_JOB_QUEUE} ORDER BY 2, id",
            [job_id],
        )
        released: dict[tuple[Transition, int], list[int]] = defaultdict(list)
        for ahead, (run_id, is_held, at_once, waits_for, origin) in enumerate(queue):
            if not is_held:
                continue
            if ahead and ahead >= (at_once := limit(Origin(origin))):
                break
            transition = Transition.RELEASE_TO_WAIT if waits_for else Transition.RELEASE
            released[transition, at_once].append(run_id)
        for (transition, at_once), run_ids in released.items():
            self._states.apply(transition, *run_ids, at_once=at_once, ready_at=now)
        return bool(released)

    def jobs_to_advance(self, job_ids: Iterable[int]) -> list[tuple[int, str, bool]]:
        """The id and name of each that has held runs, or has no slots and no runs left.

        The third item says which: it is true for held runs.
        """
        runs = "SELECT 1 FROM runs INDEXED BY runs_unfinished WHERE job_id = jobs.id"
        runs += " AND finished_at IS NULL AND run_state"
        has_held = f"EXISTS ({runs} = 'held' LIMIT 1 OFFSET 0)"  # Not a scan of every job's runs.
        return self._db.rows(
            f"SELECT id, CAST(name AS TEXT), {has_held} FROM jobs NOT INDEXED WHERE id IN {each()}"
            f" AND ({has_held} OR (exhausted AND {IS_LIVE} AND NOT EXISTS ({runs} != 'joining')))",
            [as_list(job_ids)],
        )

    def raise_priority(self, run_id: int, priority: int) -> None:
        self._db.execute("UPDATE runs SET aged_priority = ? WHERE id = ?", [priority, run_id])

    def ready(self, run_ids: list[int]) -> list[Ready]:
        """In the order given."""
        rows = {row[0]: row for row in self._db.rows(_SELECT_CHOSEN, [as_list(run_ids)])}
        return [Ready(*rows[run_id]) for run_id in run_ids]

    def claim(self, run_ids: list[int], runner: str, now: int, ahead: bool = False) -> None:
        how = Transition.CLAIM_AHEAD if ahead else Transition.CLAIM
        self._states.apply(how, *run_ids, status=Status.RUNNING, runner=runner, started_at=now)

    def unclaim(self, run_id: int) -> None:
        self._states.apply(
            Transition.REQUEUE, run_id, status=Status.QUEUED, runner=None, started_at=None
        )

    def claims(self, node: str = "") -> list[Claim]:
        """With `node`, only those of that cluster node's runners."""
        query = f"{_SELECT_CLAIMS} AND instr(runner, ?) = 1" if node else _SELECT_CLAIMS
        rows = self._db.rows(query, [node] if node else [])
        return [
            Claim._make([*row, stop and decode_cause(stop), bool(is_ahead), due_at])
            for *row, stop, is_ahead, due_at in rows
        ]
