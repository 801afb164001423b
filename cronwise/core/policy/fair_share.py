"""Who runs next, among the first runs of the lanes. docs/guarantees.md states these rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from operator import attrgetter

from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.model.lanes import Lane
from cronwise.core.policy.capacity import Capacity
from cronwise.core.policy.lanes import Candidate

_CRITICAL = PRIORITIES.index("critical")
_MOST_REMEMBERED = 10_000


class FairShare:
    """It remembers who went last, but nothing that a restart would be wrong to forget."""

    def __init__(self) -> None:
        self._ticks = count(1)
        self._last_start: dict[Lane | str, int] = {}  # Of lanes and of groups.
        self._served: dict[str, float] = {}  # Starts over weight, of the groups that are waiting.

    def choose(
        self, heads: Iterable[Candidate], capacity: Capacity, patience: int
    ) -> Candidate | None:
        """A run that waits for its quota or queue sets no resource aside, within `patience`."""
        contenders = [
            head for head in heads if not capacity.is_shut_out(head.lane) or head.since <= patience
        ]
        offers = [
            head
            for head in self._first_of_each_group(contenders, capacity)
            if not capacity.is_shut_out(head.lane)
        ]
        for head in offers:
            if not head.lane.takes_worker:
                return head
        return self._by_share(offers, capacity) if offers and capacity.free_workers > 0 else None

    def note_unopposed(self, lane: Lane) -> None:
        """No other lane was waiting, so no group is owed anything."""
        self._served.clear()
        self.note_start(lane)

    def note_start(self, lane: Lane) -> None:
        if len(self._last_start) > _MOST_REMEMBERED:
            self._last_start.clear()
        self._last_start[lane] = next(self._ticks)
        if lane.takes_worker:
            self._last_start[lane.group] = self._last_start[lane]

    def _first_of_each_group(self, heads: list[Candidate], capacity: Capacity) -> list[Candidate]:
        """Of those that can have their resources: by priority in a group, by turns among groups."""
        groups = defaultdict(list)
        for head in sorted(heads, key=attrgetter("order")):
            groups[head.lane.group if head.lane.takes_worker else None].append(head)
        while True:  # Each round takes out the heads that lost to another group, so it ends.
            bids: dict[Candidate, bool] = {}
            for group in groups.values():
                for head, has_all in _set_aside(group, capacity):
                    bids[head] = has_all
                    if has_all:
                        break
            in_turn = sorted(bids, key=lambda bid: (self._last_start.get(bid.lane, 0), bid.order))
            granted = [head for head, has_all in _set_aside(in_turn, capacity) if has_all]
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
            # Whole workers of a share come first. Turns then deal out the fractions.
            lacks_a_worker, excess = busy + 1 <= share + 1e-9, max(1.0, busy / share)
            last_start = self._last_start.get(name, 0)
            standing = (not lacks_a_worker, busy >= share, excess, head.priority < _CRITICAL)
            return standing, self._served[name], last_start, head.order

        chosen = min(offers, key=rank)
        self._served[chosen.lane.group] += 1 / weights[chosen.lane.group]
        return chosen


def _set_aside(heads: list[Candidate], capacity: Capacity) -> Iterator[tuple[Candidate, bool]]:
    """Each in turn has one of each of its resources set aside, and learns if it got them all.

    So later runs cannot starve one that needs several. One that only queues behind another for
    a resource sets nothing aside, or a single wait would spread to every resource.
    """
    aside: Counter[str] = Counter()
    for head in heads:
        lacking = [name for name in head.lane.resources if capacity.units(name) <= aside[name]]
        if not any(aside[name] for name in lacking):
            aside.update(head.lane.resources)
            yield head, not lacking
