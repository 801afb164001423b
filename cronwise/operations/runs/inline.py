"""Doing a daemon's work for some runs, while there is no daemon."""

from cronwise.alerts.outbox import send_due
from cronwise.background.observers import catch_up_with_events
from cronwise.background.settle import new_collector
from cronwise.core.errors import CronwiseError
from cronwise.core.model.run import Run
from cronwise.core.model.run_state import RunState
from cronwise.engine.dispatch import Dispatcher
from cronwise.engine.waits import check_waiting_runs
from cronwise.engine.workspace import Workspace
from cronwise.host.acting_as_owner import require_readable_installation
from cronwise.runner.link import RunnerLink

_MAX_RUNNER_LAUNCHES = 3


class InlineScheduler:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._collector = new_collector(space)
        self._dispatcher = Dispatcher(space)
        self._link: RunnerLink | None = None
        self._launched = 0
        self._observed_at = space.clock()
        self._job_ids: set[int] = set()  # The jobs whose alerts this scheduler sends.
        self._run_id = 0  # To name in an error.

    def work_for(self, runs: list[Run]) -> None:
        """Do one scheduling pass for these runs. Call it repeatedly until they have ended."""
        space, self._run_id = self._space, runs[0].id
        self._job_ids.update(run.job_id for run in runs)
        if not self._take_over():
            return
        # Include the runs ahead of them in their queues, which nothing else would start.
        held = [run for run in runs if run.state == RunState.HELD]
        queues = map(space.store.history.unfinished_of, {run.job_id for run in held})
        ids = [run.id for queue in (runs, *queues) for run in queue]
        self._dispatcher.forget_settings()
        now = space.clock()
        if space.store.waiting.due(now, 1, ids) or self._dispatcher.choose(now, ids)[0]:
            link = self._runner()
            with space.change() as now:
                orders = check_waiting_runs(space, link.name, now, ids)
                orders += self._dispatcher.start(link.name, now, ids)
            link.send(orders)
        self._send_alerts()

    def deliver(self) -> bool:
        """Do one pass of sending these jobs' alerts. Return whether any is still being sent."""
        if not self._take_over():
            return False
        self._send_alerts()
        unsent = self._space.store.outbox.unsent()
        return any(
            each.state == "sending" and each.target.job_id in self._job_ids for each in unsent
        )

    def _take_over(self) -> bool:
        if self._link:
            self._link.flush()
        if self._space.daemon():
            return False
        self._collector.settle()
        return self._space.deployment.is_local

    def _send_alerts(self) -> None:
        """Send only the alerts due when events were last observed, leaving retries to a daemon."""
        space = self._space
        if space.store.events.has_unobserved():
            catch_up_with_events(space)
            self._observed_at = space.clock()
        pending = (each for each in space.store.outbox.unsent() if each.state == "pending")
        for job_id in self._job_ids & {
            e.target.job_id for e in pending if e.due_at <= self._observed_at
        }:
            link = self._runner()
            with space.change():
                orders = send_due(space, link.name, self._observed_at, job_id)
            link.send(orders)

    def _runner(self) -> RunnerLink:
        if self._link:
            journal = self._collector.journal(self._link.name)
            if journal and journal.alive:
                return self._link
            self._link.close()
            self._link = None
        require_readable_installation()
        cause: str | None = "it keeps dying"
        if self._launched < _MAX_RUNNER_LAUNCHES:
            self._launched += 1
            try:
                self._link = RunnerLink(self._space.home)
                return self._link
            except OSError as error:
                cause = error.strerror
        raise CronwiseError(
            f"cannot start a runner: {cause}.",
            f"The run stays queued, unless you drop it with `cronwise kill --run {self._run_id}`.",
        )

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._collector.close()
