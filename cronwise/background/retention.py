"""Keeping history and logs within their limits, a small batch at a time."""

from collections import defaultdict
from collections.abc import Generator, Iterator

from cronwise.background.observers import observe_all
from cronwise.calendars.polling import forget_unused
from cronwise.core.model.run_state import Transition
from cronwise.core.time.durations import DAY
from cronwise.engine.workspace import Workspace
from cronwise.host.home import Home
from cronwise.runner.logs import delete_logs
from cronwise.store.pruning import Prunable

_BATCH = 25  # Rows in one step, which then takes a millisecond or two.
_JOBS_PER_STEP = 10
_WINDOW = 5000  # Events that are searched at once for jobs whose history has grown.


def prune(space: Workspace, by_age: bool = True) -> Iterator[None]:
    """Prune once. It yields between transactions, and the caller may stop at any of them."""
    behind = True
    while behind:  # Alternate between the limits, so that neither can starve the other.
        behind = yield from _keep_runs(space)
        yield from _keep_total_log_size(space)
        if by_age:
            yield from _keep_days(space)


def _keep_runs(space: Workspace) -> Generator[None, None, bool]:
    """Apply `keep_runs` to the jobs in one window of events. Return whether more remain."""
    pruning, keep = space.store.pruning, space.config.keep_runs
    grown = pruning.grown_jobs(pruning.swept_to(keep), _WINDOW)
    behind = grown is not None and grown.events == _WINDOW
    while grown and grown.job_ids:
        with space.store.transaction():
            observe_all(space)
            # Take larger steps when runs arrive faster than they are pruned, to bound history.
            _trim_some_jobs(space, grown.job_ids, scale=8 if behind else 1)
            if not grown.job_ids:
                pruning.mark_swept(grown.last_event, keep)
        yield
    return behind


def _trim_some_jobs(space: Workspace, jobs: list[int | None], scale: int) -> None:
    """Prune one batch, and remove the fully pruned jobs from `jobs`."""
    pruning, batch = space.store.pruning, _BATCH * scale
    for _ in range(min(len(jobs), _JOBS_PER_STEP * scale)):
        dead = pruning.surplus_dead_letters(jobs[-1], space.config.keep_dead)
        space.store.states.apply(Transition.RESOLVE, *dead)  # They become ordinary history.
        surplus = pruning.beyond_count(jobs[-1], space.config.keep_runs, batch)
        _delete_runs(space, surplus)
        batch -= len(surplus)
        if not batch:
            return
        pruning.trim_records(jobs.pop())


def _keep_total_log_size(space: Workspace) -> Iterator[None]:
    pruning = space.store.pruning
    while (excess := pruning.total_log_size() - space.config.max_total_log_size) > 0:
        with space.store.transaction():
            observe_all(space)
            oldest = []
            for run in pruning.oldest_logs(4 * _BATCH):
                if excess > 0:
                    oldest.append(run)
                    excess -= run.log_size
            pruning.forget_logs(oldest)
            _delete_logs(space.home, oldest)
        yield
        if excess <= 0 or not oldest:
            return  # Leave newer logs to the next sweep, so that this one ends.


def _keep_days(space: Workspace) -> Iterator[None]:
    store, batch, more = space.store, 4 * _BATCH, True
    reached = 0  # Later steps skip the old runs that had to be kept.
    while more:
        with store.transaction():
            observe_all(space)
            now = space.clock()
            # Observed afresh, so that a jump which the daemon has yet to record counts too.
            clock, _ = store.clock(now).observe(now)
            cutoff = clock.trusted_time(now) - space.config.keep_days * DAY
            old = store.pruning.finished_between(reached, cutoff, batch)
            reached = old[-1].finished_at if old else cutoff
            _delete_runs(space, old)
            store.bookings.delete_ended_before(cutoff)
            forget_unused(space)
            more = batch in (len(old), store.pruning.delete_old_events(cutoff, batch))
        yield


def _delete_runs(space: Workspace, runs: list[Prunable]) -> None:
    if runs:
        space.store.pruning.delete_runs(runs)
        _delete_logs(space.home, runs)


def _delete_logs(home: Home, runs: list[Prunable]) -> None:
    """Call before the commit, so that a crash never leaves a log without its row."""
    by_job = defaultdict(list)
    for run in runs:
        if run.log_size:
            by_job[run.job_id].append(run.run_id)
    for job_id, run_ids in by_job.items():
        delete_logs(home.job_logs(job_id), run_ids)
