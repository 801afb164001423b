"""Finding the runs that have waited `stall_after` for a worker.

Each gets an event, which raises the alert and makes the scheduler unhealthy.
"""

from cronwise.background.pool import describe_holders, lanes_without_workers
from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.engine.workspace import Workspace

_CHECK_INTERVAL = 4 * SECOND  # Just under an idle daemon's time between passes.
_LONGEST_STEP = 10 * SECOND
_REPORTS_PER_CHECK = 200


class StallWatch:
    """It counts only the time for which it has itself seen a run wait.

    So sleep, a step of the clock, an outage or a long wait for a resource never makes a stall.
    """

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._checked_at: int | None = None
        self._watched = 0  # Its own clock, which leaves out the gaps between checks.
        self._first_seen: dict[int, int] = {}  # By run, on that clock.

    def check_if_due(self) -> None:
        space, now = self._space, self._space.clock()
        elapsed = _CHECK_INTERVAL if self._checked_at is None else now - self._checked_at
        if 0 <= elapsed < min(_CHECK_INTERVAL, space.config.stall_after // 4):
            return
        self._checked_at = now
        self._watched += max(0, min(elapsed, _LONGEST_STEP))
        self._first_seen = {
            run_id: self._first_seen.get(run_id, self._watched)
            for lane in lanes_without_workers(space, space.config.workers)
            for run_id in space.store.stalls.ready_except_backfills(lane)
        }
        limit = self._watched - space.config.stall_after
        stalled = [run_id for run_id, seen in self._first_seen.items() if seen <= limit]
        if stalled and self._unreported(stalled, now):
            with space.store.transaction():  # It looks again, as another daemon may report too.
                self._report(self._unreported(stalled, now), now)

    def _unreported(self, stalled: list[int], now: int) -> list[int]:
        """One run of each job that has no recent report."""
        store, config = self._space.store, self._space.config
        again_after = max(config.stall_after, config.fold_alerts)
        reports = store.stalls.reported()
        told = {each.job_id for each in reports if abs(now - each.reported_at) < again_after}
        oldest = store.stalls.oldest_of_each_job(stalled)
        return [run_id for job_id, run_id in oldest if job_id not in told][:_REPORTS_PER_CHECK]

    def _report(self, run_ids: list[int], now: int) -> None:
        space, store = self._space, self._space.store
        runs = store.history.these(run_ids)
        holders = {lane: describe_holders(space, lane) for lane in {run.lane for run in runs}}
        for run in runs:
            waited = rough_duration(self._watched - self._first_seen[run.id])
            reason = f"it has waited {waited} for a worker, and {holders[run.lane]}"
            store.events.add(now, "run.stalled", run.job_id, run.job, run.id, reason=reason)
            store.pruning.thin_events(run.job_id, run.id)
