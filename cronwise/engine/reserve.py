"""The last quarter of the pool is kept for jobs that have nothing running.

So a few jobs whose runs hang and pile up cannot take every worker. A job that was given
`--max-running`, and a backfill with its `--parallel`, may have what they asked for.
"""

from functools import cached_property

from cronwise.core.policy.capacity import Capacity
from cronwise.core.policy.lanes import Candidate
from cronwise.store.store import Store

RESERVE = "reserve"  # What a run's start event says that it waited for.


class Reserve:
    """For one choice of runs to start."""

    def __init__(self, store: Store, capacity: Capacity) -> None:
        self._store, self._capacity = store, capacity
        self._starting: set[int] = set()  # The jobs of the runs that were chosen so far.
        self.refused: set[int] = set()

    @cached_property
    def _running(self) -> set[int]:
        return self._store.lanes.running_job_ids()

    def note_start(self, run: Candidate) -> None:
        self._starting.add(run.job_id)

    def admits(self, run: Candidate) -> bool:
        # The cheap questions come first, since nearly every run is its job's only one.
        if run.at_once <= 1 or not self._capacity.has_only_reserve_free(run.lane):
            return True
        is_first = run.job_id not in self._starting and run.job_id not in self._running
        if is_first or self._has_own_limit(run):
            return True
        self.refused.add(run.id)
        return False

    def _has_own_limit(self, candidate: Candidate) -> bool:
        run, job = self._store.history.get(candidate.id), self._store.jobs.get(candidate.job_id)
        is_backfill = run is not None and run.origin.backfill_id is not None
        return is_backfill or bool(job and job.option_if_set("max_running"))
