"""Keeping history and logs within their limits, a small batch at a time."""

import os
from collections import defaultdict
from contextlib import suppress

from cronwise.core.durations import DAY
from cronwise.host.home import Home
from cronwise.operations.workspace import Workspace
from cronwise.runner.logs import delete_logs
from cronwise.store.pruning import Prunable

BATCH = 100
_SPARE_ROOM = 1024 * 1024


def prune_by_size(space: Workspace) -> bool:
    """Apply `keep_runs` and `max_total_log_size`. Says whether there may be more to do."""
    pruning, keep = space.store.pruning, space.config.keep_runs
    grown = pruning.grown_jobs(pruning.swept_to(keep), BATCH)
    if not grown and pruning.total_log_size() <= space.config.max_total_log_size:
        return False
    with space.store.transaction():
        surplus: list[Prunable] = []
        checked = set()
        swept_to = None
        for event_id, job_id in grown:
            if job_id not in checked:
                checked.add(job_id)
                found = [] if job_id is None else pruning.beyond_count(job_id, keep, BATCH)
                pruning.delete_runs(found)
                pruning.trim_records(job_id)
                surplus += found
                if len(found) == BATCH:
                    break  # This job has more, so the next batch starts with it again.
            swept_to = event_id
            if len(surplus) >= BATCH:
                break
        if swept_to is not None:
            pruning.mark_swept(swept_to, keep)
        surplus += _forget_oldest_logs(space)
        # Before the commit: a crash then leaves a row without its log, never a log without a row.
        _delete_logs(space.home, surplus)
    return bool(surplus) or len(grown) == BATCH


def _forget_oldest_logs(space: Workspace) -> list[Prunable]:
    pruning = space.store.pruning
    excess = pruning.total_log_size() - space.config.max_total_log_size
    oldest = []
    for run in pruning.oldest_logs(BATCH) if excess > 0 else []:
        if excess > 0:
            oldest.append(run)
            excess -= run.log_size
    pruning.forget_logs(oldest)
    return oldest


def prune_by_age(space: Workspace) -> bool:
    """Apply `keep_days`. Says whether there may be more to do."""
    store = space.store
    with store.transaction():
        now = space.clock()
        # Observed afresh, so that a jump which the daemon has yet to record counts too.
        clock, _ = store.clock(now).observe(now)
        cutoff = clock.trusted_time(now) - space.config.keep_days * DAY
        old = store.pruning.older_than(cutoff, BATCH)
        store.pruning.delete_runs(old)
        events = store.pruning.delete_old_events(cutoff, BATCH)
        _delete_logs(space.home, old)
    return BATCH in (len(old), events)


def _delete_logs(home: Home, runs: list[Prunable]) -> None:
    by_job = defaultdict(list)
    for run in runs:
        if run.log_size:
            by_job[run.job_id].append(run.run_id)
    for job_id, run_ids in by_job.items():
        delete_logs(home.job_logs(job_id), run_ids)


def hold_spare_room(home: Home) -> None:
    """Set a little of the disk aside, since even deleting rows needs room to commit."""
    with suppress(OSError):
        disk = os.statvfs(home.data)
        if not os.path.exists(home.spare_room) and disk.f_bavail * disk.f_frsize > 4 * _SPARE_ROOM:
            descriptor = os.open(home.spare_room, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.posix_fallocate(descriptor, 0, _SPARE_ROOM)
            finally:
                os.close(descriptor)


def release_spare_room(home: Home) -> None:
    with suppress(OSError):
        os.unlink(home.spare_room)
