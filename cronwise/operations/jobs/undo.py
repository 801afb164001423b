"""Going back to a job's earlier definition."""

from cronwise.core.errors import CronwiseError
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.host.caller import Caller
from cronwise.operations.jobs.define import Revised, revise_job


def undo_change(space: Workspace, reference: str, caller: Caller) -> Revised:
    """Revisions never change, so this makes a new one, which names the one that it restores."""
    with space.change():
        job = space.job(reference)
        if (revision := space.store.jobs.revision_before(job)) is None:
            raise CronwiseError(f"job {quoted(job.name)} has no earlier definition to go back to.")
        earlier = space.store.jobs.as_of(job, revision).spec
        revised = revise_job(space, reference, lambda *_: earlier, None, caller)
        space.store.jobs.mark_as_restoring(space.job(reference).revision, revision)
        return revised
