"""Doing deferred work, one short step in each transaction.

A step that leaves some of its work undone stores the rest again, so any process can go on with it.
"""

from collections.abc import Callable

from cronwise.engine.flows import backfills, withdrawal
from cronwise.engine.flows.follow_ups import review_joins
from cronwise.engine.flows.graph import FlowContext
from cronwise.host.config import Config
from cronwise.store.deferred import Work, WorkKind
from cronwise.store.store import Store

_STEPS: dict[str, Callable[[FlowContext, Work], None]] = {
    WorkKind.ADMIT_SLOTS: backfills.admit_more,
    WorkKind.DROP_FOR_CANCEL: withdrawal.drop_runs,
    WorkKind.DROP_FOR_PAUSE: withdrawal.drop_runs,
    WorkKind.HALT_BACKFILL: backfills.halt_slots,
    WorkKind.REVIEW_JOINS: review_joins,
}


def take_step(store: Store, config: Config, now: int) -> bool:
    """Take one step in the caller's transaction, and return whether any work is left."""
    for work in store.deferred.all()[:1]:
        store.deferred.remove(work)
        if step := _STEPS.get(work.kind):  # A damaged row is dropped.
            step(FlowContext(store, config, now), work)
        store.follow_up()  # Now, since it may defer more.
    store.deferred.was_added = False
    return bool(store.deferred.all())
