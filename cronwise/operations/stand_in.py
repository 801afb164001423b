"""Doing a daemon's work for one run, while there is no daemon."""

from cronwise.core.errors import CronwiseError
from cronwise.core.run import Run, Status
from cronwise.host.presence import daemon_info
from cronwise.operations.collector import Collector
from cronwise.operations.delivery import send_due
from cronwise.operations.dispatch import claim
from cronwise.operations.observers import observe_all
from cronwise.operations.waiting import look_at_waiting
from cronwise.operations.workspace import Workspace
from cronwise.runner.link import RunnerLink
from cronwise.store.queue import Ready

_MOST_RUNNERS = 3


class StandIn:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._collector = Collector(space)
        self._link: RunnerLink | None = None
        self._launched = 0
        self._news_at = space.clock()

    def work_for(self, run: Run) -> None:
        """One pass. Call it until the run has ended."""
        if self._link:
            self._link.flush()
        if daemon_info(self._space.home) is not None:
            return
        self._collector.settle()
        space = self._space
        if self._next_up(run) or space.store.waiting.due(space.clock(), 1, run.job_id):
            link = self._runner(run)
            with space.change() as now:
                orders = look_at_waiting(space, link.name, now, run.job_id)
                orders += claim(space, self._next_up(run), link.name, now)
            link.send(orders)
        self._send_alerts(run)

    def deliver_for(self, run: Run) -> bool:
        """One pass at its job's alerts. Says whether any is on its way."""
        space = self._space
        if daemon_info(space.home) is not None:
            return False
        self._collector.settle()
        self._send_alerts(run)
        if self._link:
            self._link.flush()
        return any(each.state == "sending" for each in space.store.outbox.of_job(run.job_id))

    def _send_alerts(self, run: Run) -> None:
        """Only what was due at the latest news, so one that fails is left to a daemon."""
        space = self._space
        if space.store.events.has_unobserved():
            with space.store.transaction():
                observe_all(space)
            self._news_at = space.clock()
        letters = space.store.outbox.of_job(run.job_id)
        if any(each.state == "pending" and each.due_at <= self._news_at for each in letters):
            link = self._runner(run)
            with space.change():
                orders = send_due(space, link.name, self._news_at, run.job_id)
            link.send(orders)

    def _next_up(self, run: Run) -> list[Ready]:
        """The run itself, or else one that it is queued behind, which no one else would start."""
        store = self._space.store
        if ready := store.queue.ready_run(run.id):
            return ready
        queued = store.history.newest(run.job_id, Status.QUEUED)
        ahead = [each.id for each in queued if not each.held and not each.waits_for]
        is_held = any(each.id == run.id and each.held for each in queued)
        return store.queue.ready_run(min(ahead)) if is_held and ahead else []

    def _runner(self, run: Run) -> RunnerLink:
        if self._link:
            journal = self._collector.journal(self._link.name)
            if journal and journal.alive:
                return self._link
            self._link.close()
            self._link = None
        cause: str | None = "it keeps dying"
        if self._launched < _MOST_RUNNERS:
            self._launched += 1
            try:
                self._link = RunnerLink(self._space.home)
                return self._link
            except OSError as error:
                cause = error.strerror
        raise CronwiseError(
            f"cannot start a runner: {cause}. The run stays queued, "
            f"unless you drop it with `cronwise kill --run {run.id}`."
        )

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._collector.close()
