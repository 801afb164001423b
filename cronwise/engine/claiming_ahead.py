"""Claiming runs before workers are free for them. docs/guarantees.md has the bounds."""

from itertools import takewhile

from cronwise.core.jobs.spec import decode_spec
from cronwise.core.model.lanes import Lane
from cronwise.core.model.origin import Origin
from cronwise.core.model.outputs import LARGEST_INPUT
from cronwise.core.policy.pace import START_WITHIN
from cronwise.engine.orders import run_order
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import Ahead, Start, since_boot
from cronwise.store.values import decode_values


def claim_ahead(space: Workspace, runner: str, most: int, now: int) -> list[Start]:
    """Call in a transaction, with the pool full. At most `most` runs are then claimed ahead.

    They are those that the next free workers would get, as far as nothing could change that.
    """
    store, workers = space.store, space.config.workers
    claimed = store.lanes.running_by_runner()
    wanted = workers + most - sum(claimed.values())
    if wanted <= 0 or (lane := _only_plain_lane(space)) is None:
        return []
    elsewhere = sum(claimed.values()) - claimed.get(runner, 0)
    terms = Ahead(workers - elsewhere, now, since_boot() + START_WITHIN / 1000)
    # A run that may overlap its job's others could be kept from the pool's reserve.
    alone = takewhile(lambda run: run.at_once <= 1, store.lanes.front(lane, wanted))
    orders = []
    for run in store.queue.ready([each.id for each in alone]):
        origin = Origin(run.origin)
        if not origin.is_scheduled or origin.outer or len(run.inputs or "") > LARGEST_INPUT:
            break
        try:
            spec = decode_spec(run.definition)
        except ValueError:
            break
        inputs = decode_values(run.inputs) if run.inputs else {}
        orders.append(run_order(space, run, spec, inputs, runner)._replace(ahead=terms))
    store.queue.claim([order.run for order in orders], runner, now, ahead=True)
    return orders


def _only_plain_lane(space: Workspace) -> Lane | None:
    """The lane of all the ready runs, if they need nothing but a worker."""
    store, heads = space.store, space.store.lanes.heads(True, 2)
    if len(heads) != 1 or space.config.max_starts_per_second or store.deferred.all():
        return None  # Deferred work may be about to drop some of them.
    lane = heads[0].lane
    group = store.limits.groups().get(lane.group)
    has_quota = group is not None and group.workers is not None
    return lane if lane.takes_worker and not lane.resources and not has_quota else None
