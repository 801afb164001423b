"""Where a run's log is read from: this machine's files, or a cluster's database."""

from functools import partial

from cronwise.core.model.run import Run
from cronwise.engine.workspace import Workspace
from cronwise.runner.logs import LogReader, as_last_lines, last_lines


def log_reader(space: Workspace, run: Run) -> LogReader:
    if cluster := space.store.cluster:
        return LogReader(partial(cluster.logs.chunks_from, run.id))
    return LogReader.on_disk(space.home.job_logs(run.job_id), run.id)


def end_of_log(space: Workspace, run: Run, lines: int, size: int) -> str:
    if cluster := space.store.cluster:
        return as_last_lines(cluster.logs.ending(run.id, size), lines)
    return last_lines(space.home.job_logs(run.job_id), run.id, lines, size)
