"""Doing a daemon's work for one run, while there is no daemon."""

from cronwise.core.errors import CronwiseError
from cronwise.core.run import Run, Status
from cronwise.host.presence import daemon_info
from cronwise.operations.collector import Collector
from cronwise.operations.dispatch import claim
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

    def work_for(self, run: Run) -> None:
        """One pass. Call it until the run has ended."""
        if self._link:
            self._link.flush()
        if daemon_info(self._space.home) is not None:
            return
        self._collector.settle()
        if self._next_up(run):
            link = self._runner(run)
            with self._space.change() as now:
                orders = claim(self._space, self._next_up(run), link.name, now)
            link.send(orders)

    def _next_up(self, run: Run) -> list[Ready]:
        """The run itself, or else one that it is queued behind, which no one else would start."""
        store = self._space.store
        if ready := store.queue.ready_run(run.id):
            return ready
        queued = [each.id for each in store.history.newest(run.job_id, Status.QUEUED)]
        return store.queue.ready_run(min(queued)) if run.id in queued else []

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
