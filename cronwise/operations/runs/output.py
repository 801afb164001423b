"""Reading what runs printed."""

from collections.abc import Generator
from contextlib import closing, suppress

from cronwise.background.settle import new_collector
from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import UNFINISHED, Run, Status
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.runner.logs import LogReader
from cronwise.store.db.database import StoreUnavailable

POLL = 0.05


def choose_run(space: Workspace, job: Job | None, run_reference: str | None) -> Run | None:
    """The run that is named, or else the job's latest that started."""
    if run_reference is None:
        if job is None:
            raise BadInput("name a job, or a run with --run.")
        return space.store.history.latest_started(job.id)
    run = space.run(run_reference)
    if job is not None and run.job_id != job.id:
        raise BadInput(f"run {run.id} belongs to {quoted(run.job)}, not to {quoted(job.name)}.")
    return run


def read_output(space: Workspace, run: Run, tail: int | None) -> Generator[bytes, None, None]:
    return _first_read(space.deployment.log_reader(run), run, tail)


def follow_output(
    space: Workspace, job_id: int, first: Run | None, tail: int | None, onwards: bool
) -> Generator[Run | bytes | None, None, None]:
    """Output as it comes. With `onwards` it goes on into later runs, yielding each as it starts.

    It yields None whenever the caller should wait a moment.
    """
    history = space.store.history
    readers: dict[int, LogReader] = {}
    seen = 0
    if first is not None:
        seen, readers[first.id] = first.id, space.deployment.log_reader(first)
        yield from _first_read(readers[first.id], first, tail)
    with closing(new_collector(space)) as collector:
        while (readers or onwards) and space.store.jobs.get(job_id):
            if space.needs_inline_scheduler():
                with suppress(StoreUnavailable):
                    collector.settle()
            # Query these first, so that an earlier run's log is read to its end before theirs.
            later = history.after(job_id, seen) if onwards else []
            for run_id, reader in list(readers.items()):
                run = history.get(run_id)
                yield from reader.read(run.output_size if run else 0)
                if run is None or run.status not in UNFINISHED:
                    del readers[run_id]
            for run in later:
                if run.status == Status.QUEUED:
                    break
                seen = run.id
                if run.started_at is not None:
                    readers[run.id] = space.deployment.log_reader(run)
                    yield run
                    yield from readers[run.id].read(run.output_size)
            yield None


def _first_read(reader: LogReader, run: Run, tail: int | None) -> Generator[bytes, None, None]:
    chunks = reader.read(run.output_size)
    if tail is None:
        yield from chunks
        return
    kept = b""
    for chunk in chunks:
        kept = _last_lines(kept + chunk, tail)
    yield kept


def _last_lines(data: bytes, count: int) -> bytes:
    if count == 0:
        return b""
    parts = data.removesuffix(b"\n").rsplit(b"\n", count)
    return data if len(parts) <= count else data[len(parts[0]) + 1 :]
