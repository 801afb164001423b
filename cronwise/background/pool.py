"""Which ready runs lack only a worker, and what holds the workers."""

from collections.abc import Callable

from cronwise.core.model.lanes import Lane
from cronwise.core.policy.capacity import Capacity, ShortageKind
from cronwise.core.text import counted, listed
from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.engine.workspace import Workspace

_HOLDERS_NAMED = 3
# Beyond this many, one lane stands for each group's resources, so that a look delays no job.
_MOST_LANES = 200


def lanes_without_workers(space: Workspace, workers: int) -> list[Lane]:
    """A lane that its resources or its group's quota hold back is not among them."""
    store = space.store
    capacity = Capacity(space.clock(), workers, store.limits.groups())
    capacity.count(store.lanes.running())
    if space.deployment.is_local and not is_short(capacity, Lane("", (), True)):
        return []
    heads = store.lanes.heads(limit=_MOST_LANES)
    heads += store.lanes.heads_by_group() if len(heads) == _MOST_LANES else []
    if not (lanes := list({head.lane: None for head in heads if head.lane.takes_worker})):
        return []
    capacity.limit_to(space.deployment.seats(capacity.now))
    if names := {name for lane in lanes for name in lane.resources}:
        capacity.resources = store.limits.resources(names)
        capacity.bookings = store.bookings.during(capacity.now, capacity.now + 1)
    return [lane for lane in lanes if _lacks_only_a_worker(capacity, lane)]


def is_short(capacity: Capacity, lane: Lane) -> bool:
    """Whether no worker is free for this lane, or only those that are kept for idle jobs."""
    is_full = capacity.lacks_queue_worker(lane) if capacity.seats else capacity.free_workers <= 0
    return is_full or capacity.has_only_reserve_free(lane)


def _lacks_only_a_worker(capacity: Capacity, lane: Lane) -> bool:
    shortage = capacity.shortage(lane)
    return shortage.lack == ShortageKind.QUEUE if shortage else is_short(capacity, lane)


def describe_holders(
    space: Workspace, lane: Lane, may_name: Callable[[str], bool] = lambda _: True
) -> str:
    """Say what has the workers that this lane could use."""
    now, holders = space.clock(), space.store.stalls.holders()
    if not space.deployment.is_local:
        workers = [node for node in space.deployment.nodes() if node.state(now) == "up"]
        queues = {name for node in workers if lane.queue in node.queues for name in node.queues}
        if not queues:
            return f"no worker serves the queue {lane.queue}"
        holders = [each for each in holders if each.lane.queue in queues]
    named = [each for each in holders if may_name(each.job)][:_HOLDERS_NAMED]
    parts = [
        f"{each.job} ({counted(each.runs, 'run')}, for {'up to ' * (each.runs > 1)}"
        f"{rough_duration(max(1, (now - each.since) // SECOND) * SECOND)})"
        for each in named
    ]
    if len(named) < len(holders) or not parts:
        parts.append("other jobs")
    return f"the workers are held by {listed(parts)}"
