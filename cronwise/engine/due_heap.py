"""When each job is next due. Only a cache: the database is asked before anything runs."""

import heapq
from collections import deque
from collections.abc import Iterable

# One integer for each entry, rather than a tuple of two, takes a third of the memory.
_ID_BITS = 40


class DueHeap:
    """Stale entries are left in the heap, since each costs only one extra read of its job."""

    def __init__(self, entries: Iterable[tuple[int, int]] = ()) -> None:
        self._entries = [due << _ID_BITS | job_id for due, job_id in entries]
        heapq.heapify(self._entries)
        self._size_when_built = len(self._entries)
        self._backlog: deque[int] = deque()  # Entries that were due, but did not fit in a batch.

    def push(self, due: int, job_id: int) -> None:
        heapq.heappush(self._entries, due << _ID_BITS | job_id)

    def earliest(self) -> int | None:
        if self._backlog:
            return 0
        return self._entries[0] >> _ID_BITS if self._entries else None

    def pop_due(self, now: int, limit: int) -> list[int]:
        """The ids of up to `limit` jobs that are due, earliest first.

        While a burst is worked off, jobs that fall due meanwhile get up to half of each batch.
        """
        fresh = []
        while self._entries and self._entries[0] >> _ID_BITS <= now:
            fresh.append(heapq.heappop(self._entries))
        batch = fresh[: limit // 2]
        self._backlog.extend(fresh[limit // 2 :])
        while self._backlog and len(batch) < limit:
            batch.append(self._backlog.popleft())
        return list(dict.fromkeys(entry & (1 << _ID_BITS) - 1 for entry in sorted(batch)))

    @property
    def worth_rebuilding(self) -> bool:
        return len(self._entries) > 2 * self._size_when_built + 1000
