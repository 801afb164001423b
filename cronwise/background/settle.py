"""Collecting results in a command, for when no daemon does."""

import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.store.db.database import StoreUnavailable

if TYPE_CHECKING:
    from cronwise.engine.collector import Collector

_WAIT_FOR_LOST = 1.0


def new_collector(space: Workspace) -> "Collector":
    # These bring in the runner, which most commands do not need while a daemon is running.
    from cronwise.background.ledger import StoreLedger
    from cronwise.engine.collector import Collector

    if space.deployment.is_local:
        return Collector(space, StoreLedger(space))
    from cronwise.background.worker_reports import WorkerReports

    return Collector(space, StoreLedger(space), WorkerReports(space))


def settle_without_daemon(space: Workspace) -> None:
    """Record what runners have finished, so that nothing shows as running for ever."""
    if space.daemon():
        return
    deadline = time.monotonic() + _WAIT_FOR_LOST
    with closing(new_collector(space)) as collector, suppress(StoreUnavailable):
        collector.settle()
        while any(claim.abandoned_at for claim in collector.claims) and time.monotonic() < deadline:
            pause(0.02)
            collector.settle()
    if space.store.deferred.all():  # A command was killed before it had finished.
        space.finish_deferred_work()
