"""Giving the space that pruning freed back to the disk. PostgreSQL does that by itself.

Call these outside a transaction.
"""

from contextlib import suppress
from typing import NamedTuple

from cronwise.core.time.durations import SECOND
from cronwise.store.db.database import Database, StoreUnavailable
from cronwise.store.db.sqlite import Sqlite

_PAGES_PER_STEP = 64
_LEAST_SPARE_PAGES = 256
_LARGEST_REWRITTEN = 16 * 2**20  # Commands wait for a rewrite, so it must stay well under a second.
_BYTES_REWRITTEN_PER_SECOND = 4 * 2**20  # On a slow disk.


class _Pages(NamedTuple):
    total: int
    free: int
    size: int
    is_incremental: bool

    def has_more_free_than(self, share: float) -> bool:
        return self.free > max(_LEAST_SPARE_PAGES, self.total * share)


class FreeSpace:
    def __init__(self, db: Database) -> None:
        self._db = db if isinstance(db, Sqlite) else None
        self._is_shrinking = False

    def give_back_some(self) -> bool:
        """Take one short step, and return whether to take another."""
        if self._db is None:
            return False
        pages = _count_pages(self._db)
        # A few free pages stay, since new runs would soon take them again.
        is_worth_it = pages.free if self._is_shrinking else pages.has_more_free_than(0.1)
        if pages.is_incremental and is_worth_it:
            self._db.release_pages(_PAGES_PER_STEP)
            self._is_shrinking = True
            return True
        self._db.trim_wal(always=self._is_shrinking)
        self._is_shrinking = False
        return False

    def convert_if_idle(self, now: int) -> None:
        """Rewrite an earlier release's file, which cannot shrink in steps, if no job would wait."""
        if self._db is None:
            return
        pages = _count_pages(self._db)
        in_use = (pages.total - pages.free) * pages.size
        if pages.is_incremental or in_use > _LARGEST_REWRITTEN:
            return
        over_at = now + in_use * SECOND // _BYTES_REWRITTEN_PER_SECOND
        if pages.has_more_free_than(0.25) and not _has_work_before(self._db, over_at):
            self.convert()

    def convert(self) -> None:
        """This holds the write lock while it copies all the data."""
        if self._db is not None and not _count_pages(self._db).is_incremental:
            with suppress(StoreUnavailable):  # It needs room for a copy, and can be tried again.
                self._db.execute("PRAGMA auto_vacuum = INCREMENTAL")
                self._db.execute("VACUUM")
                self._db.trim_wal(always=True)


def _count_pages(db: Sqlite) -> _Pages:
    names = ("page_count", "freelist_count", "page_size", "auto_vacuum")
    return _Pages._make(db.value(f"PRAGMA {name}") for name in names)


def _has_work_before(db: Sqlite, instant: int) -> bool:
    return bool(
        db.value(
            "SELECT EXISTS (SELECT 1 FROM jobs WHERE due_at <= ?1) OR EXISTS (SELECT 1 FROM runs"
            " INDEXED BY runs_unfinished WHERE finished_at IS NULL AND status = 'queued'"
            " AND coalesce(look_at, 0) <= ?1)",
            [instant],
        )
    )
