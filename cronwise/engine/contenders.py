"""The ready runs that compete for the next start: the first eligible run of each lane.

It reads no more than the choice needs, so that starting a run costs the same however many wait.
"""

from collections.abc import Callable, Iterator

from cronwise.core.model.lanes import Lane
from cronwise.core.policy.capacity import Capacity
from cronwise.core.policy.fair_share import reserve_resources
from cronwise.core.policy.lanes import Candidate
from cronwise.store.store import Store

_FEW_LANES = 16
_Order = tuple[int, int, int]


class Contenders:
    """With many lanes, a group's runs are read in order only until one of them can start."""

    def __init__(
        self,
        store: Store,
        capacity: Capacity,
        is_eligible: Callable[[Candidate], bool],
        among: list[int] | None,
    ) -> None:
        """With `among`, only those runs compete."""
        self._store, self._capacity, self._is_eligible = store, capacity, is_eligible
        self._own = None if among is None else store.lanes.among(among)
        self._heads: dict[Lane, Candidate] = {}
        self._behind: dict[Lane, Iterator[Candidate]] = {}  # For every lane that has been seen.
        # For each group with unread lanes: one of its lanes, how many were read, and up to where.
        self._unread: dict[Lane, tuple[int, _Order | None]] = {}
        has_workers = capacity.free_workers > 0
        heads = store.lanes.heads(has_workers, _FEW_LANES + 1) if self._own is None else self._own
        if self._own is None and len(heads) > _FEW_LANES:
            heads = store.lanes.heads_by_group(has_workers)
            self._unread = {head.lane: (0, None) for head in heads if head.lane.resources}
            heads = [head for head in heads if not head.lane.resources]
        self._add(heads)

    @property
    def lanes(self) -> list[Lane]:
        """Those that have been read, and still have an eligible run."""
        return list(self._heads)

    @property
    def only_lane(self) -> Lane | None:
        return self.lanes[0] if len(self._heads) == 1 and not self._unread else None

    def heads(self) -> list[Candidate]:
        self._pass_over_ineligible()
        for lane in list(self._unread):
            while lane in self._unread and not self._has_read_enough(lane):
                self._read_more(lane)
                self._pass_over_ineligible()
        return list(self._heads.values())

    def remove(self, head: Candidate) -> None:
        if following := next(self._behind[head.lane], None):
            self._heads[head.lane] = following
        else:
            del self._heads[head.lane]

    def _pass_over_ineligible(self) -> None:
        for lane in self.lanes:
            while lane in self._heads and not self._is_eligible(self._heads[lane]):
                self.remove(self._heads[lane])

    def _add(self, candidates: list[Candidate]) -> None:
        capacity, names = self._capacity, set[str]()
        for each in candidates:
            if each.lane not in self._behind and capacity.is_served(each.lane):
                self._heads[each.lane], self._behind[each.lane] = each, self._rest_of(each.lane)
                names.update(each.lane.resources)
        if names:  # What was loaded before may already have given out tokens.
            capacity.resources = self._store.limits.resources(names) | capacity.resources
            capacity.bookings = self._store.bookings.during(capacity.now, capacity.now + 1)

    def _rest_of(self, lane: Lane) -> Iterator[Candidate]:
        if self._own is not None:
            yield from [each for each in self._own if each.lane == lane][1:]
            return
        read, wanted = 1, max(0, self._capacity.free_workers) + 2
        while True:
            runs = self._store.lanes.front(lane, wanted)
            yield from runs[read:]
            if len(runs) < wanted:
                return
            read, wanted = wanted, 4 * wanted

    def _has_read_enough(self, like: Lane) -> bool:
        """Whether a run can start that comes before all the unread runs of this group."""
        capacity, read_to = self._capacity, self._unread[like][1]
        if like.takes_worker and capacity.free_workers <= 0:
            return True
        own = [
            head
            for lane, head in self._heads.items()
            if (lane.group, lane.takes_worker) == (like.group, like.takes_worker)
            and read_to is not None
            and head.order <= read_to
            and not capacity.lacks_queue_worker(lane)
        ]
        own.sort(key=lambda head: head.order)
        return any(has_all for _, has_all in reserve_resources(own, capacity))

    def _read_more(self, like: Lane) -> None:
        """It tries by lane and by order in turn, since either few lanes or few runs will do."""
        size = max(_FEW_LANES, 4 * self._unread.pop(like)[0])
        if len(found := self._store.lanes.heads_like(like, size + 1)) > size:
            found = self._store.lanes.first_like(like, size)
            self._unread[like] = size, found[-1].order
        self._add(found)
