"""Copying this machine's installation into a cluster's database."""

from contextlib import closing
from typing import NamedTuple

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.text import listed, printable
from cronwise.engine.workspace import Workspace
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home
from cronwise.operations.workspaces import collect_results
from cronwise.runner.log_times import pack_marks
from cronwise.runner.logs import chunks_from


class Transferred(NamedTuple):
    jobs: int
    logs: int
    database: str


def transfer_to_cluster(home: Home, url: str) -> Transferred:
    source = Workspace.open(home)
    with closing(source.store):
        collect_results(source)
        return _copy(source, url)


def _copy(source: Workspace, url: str) -> Transferred:
    """Copy in one transaction.

    The source is only read, and its lock keeps a daemon from starting.
    """
    if daemon := source.daemon():
        raise CronwiseError(f"a daemon is running (pid {daemon['pid']}).", "Stop it first.")
    target = Workspace.open(source.home.in_cluster(url), config=source.config)
    old, new, shown = source.store, target.store, printable(target.home.database)
    assert new.cluster
    with closing(new), closing(DaemonLock(source.home)), old.transaction():
        _check_transferable(source)
        with new.transaction():
            if new.jobs.all(ended_too=True) or new.tokens.all():
                raise CronwiseError(
                    f"{shown} has jobs or tokens already.", "Give an empty database."
                )
            if nodes := [
                n.name for n in new.cluster.nodes.all() if n.state(target.clock()) != "silent"
            ]:
                raise CronwiseError(f"{listed(nodes)} of the cluster must be stopped first.")
            new.backup.take_over(old.backup)
            with_logs = old.backup.runs_with_logs()
            for job_id, run_id in with_logs:
                for chunk in chunks_from(source.home.job_logs(job_id), run_id, 0, timed=True):
                    times = pack_marks(chunk.marks)
                    new.cluster.logs.add(run_id, None, chunk.offset, chunk.data, times)
            new.events.add(target.clock(), "database.transferred", by=source.actor)
        return Transferred(old.jobs.count_live(), len(with_logs), target.home.database)


def _check_transferable(source: Workspace) -> None:
    store = source.store
    if store.queue.claims() or store.tasks.all():
        raise CronwiseError(
            "a runner still has jobs running.", "Wait for them, or `cronwise kill` them."
        )
    jobs = store.jobs.all(ended_too=False)
    if at_boot := [job.name for job in jobs if not job.problem() and job.spec.at_boot]:
        raise BadInput(
            "@reboot means nothing in a cluster.", f"First cancel or edit {listed(at_boot)}."
        )
