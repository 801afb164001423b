"""Reading what runs printed."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial

from cronwise.background.settle import new_collector
from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import UNFINISHED, Run, Status
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.store.db.database import StoreUnavailable

POLL = 0.05

# Given a run as it now is, this yields the output that is new since its last call.
Read = Callable[[Run], Iterator[bytes]]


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
    return _tail_of(_open_log(space, run)(run), tail)


def _open_log(space: Workspace, run: Run) -> Read:
    reader = space.deployment.log_reader(run)
    return lambda run: reader.read(run.output_size)


def follow_output(
    space: Workspace,
    job_id: int,
    first: Run | None,
    tail: int | None,
    onwards: bool,
    open_log: Callable[[Run], Read] | None = None,
) -> Generator[Run | bytes | None, None, None]:
    """Output as it comes. With `onwards` it goes on into later runs, yielding each as it starts.

    It yields None whenever the caller should wait a moment. `open_log` can give each run's output
    in another form than byte for byte.
    """
    history, open_log = space.store.history, open_log or partial(_open_log, space)
    readers: dict[int, Read] = {}
    seen = 0
    if first is not None:
        seen, readers[first.id] = first.id, open_log(first)
        yield from _tail_of(readers[first.id](first), tail)
    with closing(new_collector(space)) as collector:
        while (readers or onwards) and space.store.jobs.get(job_id):
            if space.daemon() is None:
                with suppress(StoreUnavailable):
                    collector.settle()
            # Query these first, so that an earlier run's log is read to its end before theirs.
            later = history.after(job_id, seen) if onwards else []
            for run_id, read in list(readers.items()):
                run = history.get(run_id)
                yield from read(run) if run else ()
                if run is None or run.status not in UNFINISHED:
                    del readers[run_id]
            for run in later:
                if run.status == Status.QUEUED:
                    break
                seen = run.id
                if run.started_at is not None:
                    readers[run.id] = open_log(run)
                    yield run
                    yield from readers[run.id](run)
            yield None


def _tail_of(chunks: Iterator[bytes], tail: int | None) -> Generator[bytes, None, None]:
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
