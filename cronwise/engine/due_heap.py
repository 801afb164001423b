"""When each job is next due. Only a cache: the database is asked before anything runs."""

import heapq
from collections import deque
from collections.abc import Iterable
from itertools import starmap

# One integer for each entry, rather than a tuple of three, takes a third of the memory.
_ID_BITS, _PRIORITY_BITS = 40, 3
_DUE_SHIFT = _ID_BITS + _PRIORITY_BITS


def _entry(due: int, job_id: int, priority: int) -> int:
    return due << _DUE_SHIFT | priority << _ID_BITS | job_id


def _priority(entry: int) -> int:
    return entry >> _ID_BITS & (1 << _PRIORITY_BITS) - 1


class DueHeap:
    """Stale entries are left in the heap, since each costs only one extra read of its job."""

    def __init__(self, entries: Iterable[tuple[int, int, int]] = ()) -> None:
        self._entries = list(starmap(_entry, entries))
        heapq.heapify(self._entries)
        self._size_when_built = len(self._entries)
        self._backlog: deque[int] = deque()  # Entries that were due, but did not fit in a batch.

    def push(self, due: int, job_id: int, priority: int) -> None:
        heapq.heappush(self._entries, _entry(due, job_id, priority))

    def earliest(self) -> int | None:
        if self._backlog:
            return 0
        return self._entries[0] >> _DUE_SHIFT if self._entries else None

    def pop_due(self, now: int, limit: int) -> list[int]:
        """The ids of up to `limit` jobs that are due, earliest first.

        The first batch of a burst may take every worker, so it has the highest priorities. While
        the rest is worked off, jobs that fall due meanwhile get up to half of each batch.
        """
        fresh = []
        while self._entries and self._entries[0] >> _DUE_SHIFT <= now:
            fresh.append(heapq.heappop(self._entries))
        fresh.sort(key=_priority, reverse=True)
        batch = fresh[: limit // 2]
        self._backlog.extend(fresh[limit // 2 :])
        while self._backlog and len(batch) < limit:
            batch.append(self._backlog.popleft())
        return list(dict.fromkeys(entry & (1 << _ID_BITS) - 1 for entry in sorted(batch)))

    @property
    def worth_rebuilding(self) -> bool:
        return len(self._entries) > 2 * self._size_when_built + 1000
