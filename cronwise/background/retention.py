"""Keeping history and logs within their limits, in steps too short to delay a job.

Each step reads a bounded number of rows, however many of them it has to keep.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial

from cronwise.background.done_jobs import remove_done_jobs
from cronwise.background.history_limits import HistoryLimits, history_limits
from cronwise.background.log_folders import remove_empty_folders, remove_if_empty
from cronwise.background.observers import observe
from cronwise.calendars.polling import forget_unused
from cronwise.core.model.run_state import Transition
from cronwise.core.time.durations import DAY
from cronwise.engine.workspace import Workspace
from cronwise.host.home import Home
from cronwise.runner.logs import delete_logs_of_sizes
from cronwise.store.pruning import Position, Prunable, disk_use

_BATCH = 25  # Rows that are deleted at once, which takes a millisecond or two.
_JOBS_PER_STEP = 10
_EVENT_WINDOW = 2000  # Events that are searched at once for jobs whose history has grown.
_JOB_WINDOW = 200  # Jobs that are searched at once for limits of their own.
_RUN_WINDOW = 100  # Runs that are examined at once.
_LOG_BYTES_PER_STEP = 32 * 2**20  # Deleting a file takes longer the larger it is.
_SECONDS_PER_STEP = 0.002
_LARGEST_SCALE = 8
_LARGE_BACKLOG = 10_000  # Events.
_MOST_OBSERVED_BATCHES = 4

Step = Callable[[], bool]  # It runs in a transaction, and returns whether more remains.


def prune(space: Workspace, by_age: bool = True) -> Iterator[None]:
    """Prune once. It yields between transactions, and the caller may stop at any of them."""
    behind = True
    while behind:  # Alternate between the limits, so that neither can starve the other.
        behind = yield from _keep_runs(space)
        yield from _keep_total_log_size(space)
        if by_age:
            yield from _prune_by_age(space)
            by_age = False
        while space.store.free_space.give_back_some():
            yield


def is_falling_behind(space: Workspace) -> bool:
    return _backlog(space) >= _LARGE_BACKLOG


def _backlog(space: Workspace) -> int:
    """How many events have been stored since the last that was checked against `keep_runs`."""
    swept = space.store.pruning.swept_to(history_limits(space.config).most_runs)
    return space.store.events.latest_id() - swept


def _repeat(space: Workspace, step: Step) -> Iterator[None]:
    """Take the step until nothing remains. It waits for the observers to see every event."""
    more, waited = True, 0
    while more:
        with space.store.repeatable_transaction():
            batches = range(min(1 + waited, _MOST_OBSERVED_BATCHES))
            if all(observe(space, space.clock()) for _ in batches):
                waited += 1
            else:
                more, waited = step(), 0
        yield


def _keep_runs(space: Workspace) -> Generator[None, None, bool]:
    """Apply `keep_runs` to the jobs in one window of events. Return whether more remain."""
    pruning, keep = space.store.pruning, history_limits(space.config).most_runs
    grown = pruning.grown_jobs(pruning.swept_to(keep), _EVENT_WINDOW)
    if grown is None:
        return False
    behind = grown.events == _EVENT_WINDOW

    def step() -> bool:
        # Steps grow only as far as they must to keep up with new runs, which bounds the history.
        scale = min(1 + _backlog(space) // _LARGE_BACKLOG, _LARGEST_SCALE)
        _trim_some_jobs(space, grown.job_ids, scale)
        if not grown.job_ids:
            pruning.mark_swept(grown.last_event, keep)
        return bool(grown.job_ids)

    if grown.job_ids or behind:
        yield from _repeat(space, step)
    return behind


def _trim_some_jobs(space: Workspace, jobs: list[int | None], scale: int) -> None:
    """Prune for one step, and remove the fully pruned jobs from `jobs`."""
    pruning, rows = space.store.pruning, _BATCH * scale
    deadline = time.monotonic() + _SECONDS_PER_STEP * scale
    for _ in range(_JOBS_PER_STEP * scale):
        if not jobs:
            return
        dead = pruning.surplus_dead_letters(jobs[-1], space.config.keep_dead, _BATCH)
        space.store.states.apply(Transition.RESOLVE, *dead)  # They become ordinary history.
        surplus = [] if jobs[-1] is None else _surplus_runs(space, jobs[-1])
        deleted = _delete_some_runs(space, surplus)
        if len(dead) < _BATCH and deleted == len(surplus) < _BATCH:
            pruning.trim_records(jobs.pop())
        rows -= deleted
        if rows <= 0 or time.monotonic() > deadline:
            return


def _surplus_runs(space: Workspace, job_id: int) -> list[Prunable]:
    """A batch of the runs that the job's limits do not keep. A shorter one is the last."""
    pruning, own = space.store.pruning, _own_limits(space, [job_id]).get(job_id)
    limits = own or history_limits(space.config)
    surplus = pruning.beyond_count(job_id, limits.most_runs, _BATCH)
    ages = [(limits.runs, limits.recent_days)] if limits.recent_days else []
    for keep, days in ages + [(0, limits.days)] * bool(own):
        cutoff = _trusted_time(space) - days * DAY
        surplus += pruning.beyond_count_and_age(job_id, keep, cutoff, _BATCH)
    return sorted(set(surplus))[:_BATCH]


def _own_limits(space: Workspace, job_ids: Iterable[int]) -> dict[int, HistoryLimits]:
    """The limits of those jobs that do not simply follow the settings."""
    chosen = space.store.pruning.with_own_limits(job_ids)
    jobs = space.store.jobs.these(chosen) if chosen else {}
    return {job_id: history_limits(space.config, job) for job_id, job in jobs.items()}


def _keep_total_log_size(space: Workspace) -> Iterator[None]:
    """Logs that are written meanwhile are left to the next sweep, so that this one ends."""
    pruning, limit = space.store.pruning, space.config.max_total_log_size
    excess, after = pruning.total_log_size() - limit, 0

    def step(latest_too: bool) -> bool:
        nonlocal excess, after
        candidates, reached = pruning.oldest_logs(after, _RUN_WINDOW, latest_too)
        chosen = []
        for run in _one_step_of(candidates):
            if excess > 0:
                chosen.append(run)
                excess -= disk_use(run.log_size)
        pruning.forget_logs(chosen)
        _delete_logs(space.home, chosen)
        if len(chosen) < len(candidates):
            reached = candidates[len(chosen)].run_id - 1
        after = reached or 0
        return excess > 0 and reached is not None

    # Each job's latest log goes last, so that a chatty job cannot evict a quiet one's.
    for latest_too in (False, True):
        if excess > 0:
            yield from _repeat(space, partial(step, latest_too))


def _prune_by_age(space: Workspace) -> Iterator[None]:
    store, after_run, after_job = space.store, Position(0, 0), 0
    to_trim: list[int | None] = []
    searched_to: int | None = 0

    def delete_runs() -> bool:
        nonlocal after_run
        old, reached = store.pruning.finished_before(_cutoff(space), after_run, _RUN_WINDOW)
        own, now = _own_limits(space, {run.job_id for run in old}), _trusted_time(space)
        cutoffs = {job_id: now - limits.days * DAY for job_id, limits in own.items()}
        old = [run for run in old if run.finished_at < cutoffs.get(run.job_id, now)]
        if (deleted := _delete_some_runs(space, old)) < len(old):
            reached = Position(old[deleted - 1].finished_at, old[deleted - 1].run_id)
        after_run = reached or after_run
        return reached is not None

    def apply_own_limits() -> bool:
        nonlocal searched_to
        if not to_trim and searched_to is not None:
            found, searched_to = store.pruning.next_with_own_limits(searched_to, _JOB_WINDOW)
            to_trim.extend(found)
        _trim_some_jobs(space, to_trim, scale=1)
        return bool(to_trim) or searched_to is not None

    def remove_jobs() -> bool:
        nonlocal after_job
        reached = remove_done_jobs(space, _trusted_time(space), after_job)
        after_job = reached or 0
        return reached is not None

    def delete_records() -> bool:
        cutoff, batch = _cutoff(space), 4 * _BATCH
        if store.pruning.delete_old_events(cutoff, batch) == batch:
            return True
        store.bookings.delete_ended_before(cutoff)
        forget_unused(space)
        return False

    for step in (delete_runs, apply_own_limits, remove_jobs, delete_records):
        for number, _ in enumerate(_repeat(space, step), start=1):
            yield
            if number % 100 == 0:  # This can take minutes, during which history goes on growing.
                yield from _keep_runs(space)
                yield from _keep_total_log_size(space)
    yield from remove_empty_folders(space.home)


def _trusted_time(space: Workspace) -> int:
    now = space.clock()
    # Observed afresh, so that a jump which the daemon has yet to record counts too.
    clock, _ = space.store.clock(now).observe(now)
    return clock.trusted_time(now)


def _cutoff(space: Workspace) -> int:
    return _trusted_time(space) - space.config.keep_days * DAY


def _one_step_of(runs: list[Prunable]) -> list[Prunable]:
    """As many of the first runs as one step may delete, which is at least one."""
    size = 0
    for count, run in enumerate(runs, start=1):
        size += run.log_size
        if size >= _LOG_BYTES_PER_STEP:
            return runs[:count]
    return runs


def _delete_some_runs(space: Workspace, runs: list[Prunable]) -> int:
    """Delete the first of these runs, and return how many."""
    if chosen := _one_step_of(runs):
        space.store.pruning.delete_runs(chosen)
        _delete_logs(space.home, chosen)
    return len(chosen)


def _delete_logs(home: Home, runs: list[Prunable]) -> None:
    """Call before the commit, so that a crash never leaves a log without its row."""
    by_job: dict[int, dict[int, int]] = defaultdict(dict)
    for run in runs:
        if run.log_size:
            by_job[run.job_id][run.run_id] = run.log_size
    for job_id, sizes in by_job.items():
        delete_logs_of_sizes(home.job_logs(job_id), sizes)
        remove_if_empty(home.job_logs(job_id))
