"""Runs as parts of flows: those that wait for upstreams, and those that are a flow themselves."""

from collections.abc import Iterable

from cronwise.core.model.origin import Origin
from cronwise.core.model.outputs import Values
from cronwise.core.model.run import Run
from cronwise.core.model.run_state import RunState, Transition
from cronwise.core.model.waits import Wait
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.history import History
from cronwise.store.queue import IN_JOB_QUEUE
from cronwise.store.states import States, is_in
from cronwise.store.values import decode_values, encode_values

# These conditions must match the text of the partial indexes.
IN_FLOWS = "trigger != 'schedule' AND trigger != 'catch_up' AND finished_at IS NULL"
_JOINING = is_in([RunState.JOINING])
_OPEN = f"{IN_FLOWS} AND origin = ? AND slot = ?"


class Flows:
    def __init__(self, db: Database, history: History, states: States, changes: Changes) -> None:
        self._db, self._history, self._states, self._changes = db, history, states, changes

    def affecting_other_runs(self, run_ids: Iterable[int]) -> set[int]:
        """Those of these runs whose change can matter to any other run."""
        rows = self._db.rows(
            "SELECT runs.id FROM runs NOT INDEXED"
            f" WHERE runs.id IN {each()} AND (finished_at IS NULL OR guest OR trigger = 'upstream'"
            " OR EXISTS (SELECT 1 FROM links"
            " WHERE target = (SELECT name FROM jobs WHERE jobs.id = runs.job_id)))",
            [as_list(run_ids)],
        )
        return {run_id for (run_id,) in rows}

    def joins_after(self, origin: str, slot: int, limit: int) -> list[Run]:
        """About `limit` joins of the flows that sort after this one. No flow is cut in two."""
        order = "ORDER BY origin, slot LIMIT ?"
        condition = f"{_JOINING} AND (origin, slot) > (?, ?) {order}"
        joins = self._history.where("runs_joining", condition, origin, slot, limit)
        if len(joins) == limit:
            condition, last = f"{_JOINING} AND origin = ? AND slot = ?", joins[-1]
            joins += self._history.where("runs_joining", condition, last.origin, last.slot)
        return list({join.id: join for join in joins}.values())

    def queued_before(self, job_id: int, run_id: int, backfills_too: bool, limit: int) -> list[Run]:
        which = "" if backfills_too else "AND trigger != 'backfill'"
        condition = (
            f"job_id = ? AND finished_at IS NULL AND status = 'queued' AND runs.id < ? {which}"
            " ORDER BY runs.id LIMIT ?"
        )
        return self._history.where("runs_unfinished", condition, job_id, run_id, limit)

    def higher_priority_joins(self, run: Run) -> list[Run]:
        """The joins in this run's flow that have a higher priority than the run."""
        condition = f"{_JOINING} AND origin = ? AND slot = ? AND aged_priority > ?"
        return self._history.where(
            "runs_joining", condition, run.origin, run.slot, run.aged_priority
        )

    def ahead_of_held(self, job_id: int) -> list[Run]:
        """The runs that a job's held runs wait behind."""
        condition = f"{IN_JOB_QUEUE} AND run_state != 'held'"
        return self._history.where("runs_unfinished", condition, job_id)

    def awaited(self, run_id: int) -> int | None:
        position: int | None = self._db.value("SELECT awaits FROM runs WHERE id = ?", [run_id])
        return position

    def await_upstream(self, run_id: int, position: int) -> None:
        self._db.execute("UPDATE runs SET awaits = ? WHERE id = ?", [position, run_id])

    def inputs(self, run_id: int) -> Values:
        return decode_values(self._db.value("SELECT inputs FROM runs WHERE id = ?", [run_id]))

    def set_inputs(self, run_id: int, inputs: Values) -> None:
        self._db.execute("UPDATE runs SET inputs = ? WHERE id = ?", [encode_values(inputs), run_id])

    def enqueue(self, run: Run, at_once: int, wait: Wait | None, inputs: Values, now: int) -> None:
        """Puts a join at the end of its job's queue."""
        self._states.apply(
            Transition.ENQUEUE,
            run.id,
            at_once=at_once,
            waits_for=wait,
            look_at=0,
            due_at=now,
            inputs=encode_values(inputs),
        )
        self._changes.job_ids.add(run.job_id)

    def open_subflow(self, run_id: int, deadline: int | None) -> None:
        self._states.apply(
            Transition.OPEN_SUBFLOW, run_id, waits_for=Wait.FLOW, look_at=deadline, runner=None
        )

    def unfinished(self, origin: Origin, slot: int) -> list[Run]:
        """The unfinished runs of a flow, except a root that its schedule started."""
        return self._history.where("runs_in_flows", _OPEN, origin, slot)

    def unfinished_in(self, origin: Origin) -> list[Run]:
        condition = f"{IN_FLOWS} AND origin = ?"
        return self._history.where("runs_in_flows", condition, origin)

    def is_over(self, origin: Origin, slot: int) -> bool:
        query = f"SELECT 1 FROM runs INDEXED BY runs_in_flows WHERE {_OPEN} LIMIT 1"
        return not self._db.value(query, [origin, slot])

    def under(self, origin: Origin, slot: int | None, from_id: int, before_id: int) -> list[Run]:
        """The rows of an origin and of the flows nested in it, oldest first."""
        return self._history.where(
            "",
            "runs.id >= ?3 AND runs.id < ?4 AND instr(origin || '/', ?1 || '/') = 1"
            " AND slot = coalesce(?2, slot) ORDER BY runs.id",
            *(origin, slot, from_id, before_id),
        )
