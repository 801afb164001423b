"""Runs as parts of flows: those that wait for upstreams, and those that are a flow themselves."""

import json
from collections import OrderedDict
from typing import NamedTuple

from cronwise.core.model.outputs import Values
from cronwise.core.model.run import Run, SlotRange
from cronwise.core.schedule.timetable import Timetable, Untimed
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.history import History
from cronwise.store.queue import Line

# Spelled as the partial indexes are.
IN_FLOWS = "trigger != 'schedule' AND trigger != 'catch_up' AND finished_at IS NULL"
_JOINING = "waits_for = 'upstream' AND finished_at IS NULL"
_OPEN = f"{IN_FLOWS} AND origin = ? AND slot = ?"


class NotRun(NamedTuple):
    """Slots at which a root never ran, and the timetable that they are from."""

    slots: SlotRange
    timetable: Timetable

    @classmethod
    def single(cls, slot: int) -> "NotRun":
        """Nothing is known of the slots around it, so it is never joined to another row."""
        return cls(SlotRange(slot, slot, 1), Timetable(Untimed()))


class Flows:
    def __init__(self, db: Database, history: History) -> None:
        self._db, self._history = db, history
        self._news: OrderedDict[int, NotRun | None] = OrderedDict()
        self._news_of = 0  # A transaction.

    @property
    def news(self) -> OrderedDict[int, NotRun | None]:
        """The runs that this transaction has changed, and whose flows have yet to hear of it."""
        if self._news_of != self._db.transactions:
            self._news_of = self._db.transactions
            self._news.clear()
        return self._news

    def note(self, run_id: int, not_run: NotRun | None = None) -> None:
        self.news[run_id] = not_run

    def drop_lone_news(self) -> None:
        """Most runs are in no flow, which one query finds out for all."""
        rows = self._db.rows(
            "SELECT runs.id FROM runs NOT INDEXED CROSS JOIN jobs ON jobs.id = job_id"
            f" WHERE runs.id IN {each()} AND (finished_at IS NULL OR guest OR trigger = 'upstream'"
            " OR EXISTS (SELECT 1 FROM links WHERE target = name))",
            [as_list(self.news)],
        )
        for run_id in self.news.keys() - {run_id for (run_id,) in rows}:
            del self._news[run_id]

    def joins(self) -> list[Run]:
        return self._history.where("runs_joining", _JOINING)

    def joins_above(self, run: Run) -> list[Run]:
        """Those of its flow that have a higher priority."""
        condition = f"{_JOINING} AND origin = ? AND slot = ? AND aged_priority > ?"
        return self._history.where(
            "runs_joining", condition, run.origin, run.slot, run.aged_priority
        )

    def in_front(self, job_id: int) -> list[Run]:
        """Of the runs in a job's line that are held."""
        condition = (
            "job_id = ? AND finished_at IS NULL AND NOT held AND waits_for IS NOT 'upstream'"
        )
        return self._history.where("runs_unfinished", condition, job_id)

    def awaited(self, run_id: int) -> int | None:
        position: int | None = self._db.value("SELECT awaits FROM runs WHERE id = ?", [run_id])
        return position

    def await_upstream(self, run_id: int, position: int) -> None:
        self._db.execute("UPDATE runs SET awaits = ? WHERE id = ?", [position, run_id])

    def inputs(self, run_id: int) -> Values:
        return decode_values(self._db.value("SELECT inputs FROM runs WHERE id = ?", [run_id]))

    def hand_on(self, run_id: int, inputs: Values) -> None:
        self._db.execute("UPDATE runs SET inputs = ? WHERE id = ?", [encode_values(inputs), run_id])

    def enter_line(self, run_id: int, line: Line, inputs: Values, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET at_once = ?, held = ?, waits_for = ?, look_at = 0, due_at = ?,"
            " inputs = ? WHERE id = ?",
            [*line, now, encode_values(inputs), run_id],
        )

    def open_subflow(self, run_id: int, now: int, deadline: int | None) -> None:
        self._db.execute(
            "UPDATE runs SET status = 'running', waits_for = 'flow', started_at = ?, look_at = ?,"
            " runner = NULL WHERE id = ?",
            [now, deadline, run_id],
        )

    def unfinished(self, origin: str, slot: int) -> list[Run]:
        """But for a root that its schedule started."""
        return self._history.where("runs_in_flows", _OPEN, origin, slot)

    def unfinished_in(self, origin: str) -> list[Run]:
        condition = f"{IN_FLOWS} AND origin = ?"
        return self._history.where("runs_in_flows", condition, origin)

    def is_over(self, origin: str, slot: int) -> bool:
        query = f"SELECT 1 FROM runs INDEXED BY runs_in_flows WHERE {_OPEN} LIMIT 1"
        return not self._db.value(query, [origin, slot])

    def under(self, origin: str, slot: int | None, from_id: int, before_id: int) -> list[Run]:
        """The rows of an origin and of the flows nested in it, oldest first."""
        return self._history.where(
            "",
            "runs.id >= ?3 AND runs.id < ?4 AND instr(origin || '/', ?1 || '/') = 1"
            " AND slot = coalesce(?2, slot) ORDER BY runs.id",
            *(origin, slot, from_id, before_id),
        )


def encode_values(values: Values | None) -> str | None:
    return json.dumps(values) if values else None


def decode_values(stored: str | None) -> Values:
    try:
        return {str(key): str(text) for key, text in json.loads(stored or "{}").items()}
    except (ValueError, TypeError, AttributeError):
        return {}  # A damaged row must not stop the other jobs.
