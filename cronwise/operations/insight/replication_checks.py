"""`doctor`'s check of a cluster's synchronous replication."""

from collections.abc import Iterator

from cronwise.core.model.nodes import START_STANDBY
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.findings import OK, PROBLEM, WARNING, Finding

_CHECK = "replication"


def examine_replication(space: Workspace) -> Iterator[Finding]:
    standbys = space.store.cluster and space.store.cluster.replication.standbys()
    if not (standbys and standbys.are_required):
        return
    if standbys.block_commits:
        message = "commits wait for replication to a standby, so nothing starts and leases run out"
        yield Finding(_CHECK, PROBLEM, message, START_STANDBY)
    elif standbys.connected == 1:
        message = "it is synchronous with one standby, so the cluster stops if that standby does"
        fix = "Add a second, and set synchronous_standby_names to 'ANY 1 (*)'."
        yield Finding(_CHECK, WARNING, message, fix)
    else:
        yield Finding(_CHECK, OK, f"synchronous, with {standbys.connected} standbys")
