"""Work that a transaction left for later ones, because there was too much of it."""

from enum import StrEnum
from typing import NamedTuple

from cronwise.store.db.database import Database


class WorkKind(StrEnum):
    ADMIT_SLOTS = "admit_slots"
    DROP_FOR_CANCEL = "drop_for_cancel"
    DROP_FOR_PAUSE = "drop_for_pause"
    HALT_BACKFILL = "halt_backfill"
    REVIEW_JOINS = "review_joins"


class Work(NamedTuple):
    """The function that does each kind of work says what the other fields mean to it.

    Every step changes `mark` or `detail`, by which a daemon sees that someone is at work.
    """

    kind: str
    subject: int = 0
    mark: int = 0
    detail: str = ""


class Deferred:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.was_added = False  # By this connection. Whoever then does the work resets it.

    def all(self) -> list[Work]:
        query = (
            "SELECT kind, CAST(subject AS BIGINT), CAST(mark AS BIGINT), CAST(detail AS TEXT)"
            " FROM deferred_work ORDER BY kind, subject"
        )
        return list(map(Work._make, self._db.rows(query)))

    def add(self, work: Work) -> None:
        self._db.execute(
            "INSERT INTO deferred_work VALUES (?, ?, ?, ?) ON CONFLICT (kind, subject)"
            " DO UPDATE SET mark = excluded.mark, detail = excluded.detail",
            work,
        )
        self.was_added = True

    def remove(self, work: Work) -> None:
        self._db.execute("DELETE FROM deferred_work WHERE kind = ? AND subject = ?", work[:2])
