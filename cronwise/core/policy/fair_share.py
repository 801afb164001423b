"""Choosing the next run from the first run of each lane. docs/guarantees.md states the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from operator import attrgetter

from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.model.lanes import Lane
from cronwise.core.policy.capacity import Capacity
from cronwise.core.policy.lanes import Candidate

_CRITICAL = PRIORITIES.index("critical")
_MAX_REMEMBERED = 10_000


class FairShare:
    """Remembers which lanes and groups started last. A restart may safely lose that state."""

    def __init__(self) -> None:
        self._ticks = count(1)
        self._last_start: dict[Lane | str, int] = {}  # By lane and by group.
        self._served: dict[str, float] = {}  # Starts divided by weight, for each waiting group.

    def choose(
        self, heads: Iterable[Candidate], capacity: Capacity, aged_before: int
    ) -> Candidate | None:
        """Return the run to start next, if any can start.

        A run that is blocked by its quota or queue reserves its resources only if it has been
        waiting since `aged_before` or earlier.
        """
        contenders = [
            head
            for head in heads
            if not capacity.is_denied_workers(head.lane) or head.since <= aged_before
        ]
        offers = [
            head
            for head in self._first_of_each_group(contenders, capacity)
            if not capacity.is_denied_workers(head.lane)
        ]
        for head in offers:
            if not head.lane.takes_worker:
                return head
        return self._by_share(offers, capacity) if offers and capacity.free_workers > 0 else None

    def note_uncontended(self, lane: Lane) -> None:
        """No other lane was waiting, so no group is owed anything."""
        self._served.clear()
        self.note_start(lane)

    def note_start(self, lane: Lane) -> None:
        if len(self._last_start) > _MAX_REMEMBERED:
            self._last_start.clear()
        self._last_start[lane] = next(self._ticks)
        if lane.takes_worker:
            self._last_start[lane.group] = self._last_start[lane]

    def _first_of_each_group(self, heads: list[Candidate], capacity: Capacity) -> list[Candidate]:
        """Return each group's first run that can get its resources.

        Within a group, priority decides. Groups that compete for a resource get it in round-robin
        order.
        """
        groups = defaultdict(list)
        for head in sorted(heads, key=attrgetter("order")):
            groups[head.lane.group if head.lane.takes_worker else None].append(head)
        while True:  # This ends, since each round removes the runs that lost to another group.
            bids: dict[Candidate, bool] = {}
            for group in groups.values():
                for head, has_all in reserve_resources(group, capacity):
                    bids[head] = has_all
                    if has_all:
                        break
            round_robin = sorted(
                bids, key=lambda bid: (self._last_start.get(bid.lane, 0), bid.order)
            )
            granted = [
                head for head, has_all in reserve_resources(round_robin, capacity) if has_all
            ]
            outbid = {head for head, has_all in bids.items() if has_all}.difference(granted)
            if not outbid:
                return granted
            for group in groups.values():
                group[:] = [head for head in group if head not in outbid]

    def _by_share(self, offers: list[Candidate], capacity: Capacity) -> Candidate:
        waiting = [head.lane.group for head in offers]
        weights = {name: capacity.group(name).weight for name in (*waiting, *+capacity.busy)}
        per_weight = capacity.workers / sum(weights.values())
        # A group that had nothing to start has neither credit nor debt.
        level = min((self._served[name] for name in waiting if name in self._served), default=0)
        self._served = {name: self._served.get(name, level) - level for name in waiting}

        def rank(head: Candidate) -> tuple[object, ...]:
            name = head.lane.group
            busy, share = capacity.busy[name], weights[name] * per_weight
            # Each group first gets the whole workers of its share. The fractions then rotate.
            lacks_a_worker, excess = busy + 1 <= share + 1e-9, max(1.0, busy / share)
            last_start = self._last_start.get(name, 0)
            standing = (not lacks_a_worker, busy >= share, excess, head.priority < _CRITICAL)
            return standing, self._served[name], last_start, head.order

        chosen = min(offers, key=rank)
        self._served[chosen.lane.group] += 1 / weights[chosen.lane.group]
        return chosen


def reserve_resources(
    heads: list[Candidate], capacity: Capacity
) -> Iterator[tuple[Candidate, bool]]:
    """Reserve one unit of each resource for each run in order, and yield whether it got them all.

    Reserving stops later runs from starving a run that needs several resources. A run that only
    queues behind another for a resource reserves nothing, or else a single wait would spread to
    every resource.
    """
    reserved: Counter[str] = Counter()
    for head in heads:
        lacking = [name for name in head.lane.resources if capacity.units(name) <= reserved[name]]
        if not any(reserved[name] for name in lacking):
            reserved.update(head.lane.resources)
            yield head, not lacking
