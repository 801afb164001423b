"""Telling someone who waits for a run what that run is waiting for."""

import time
from collections.abc import Callable, Iterator

from cronwise.core.model.run import Run
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import Wait
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.health import scheduler_health
from cronwise.operations.planning.limits import capacity_now

_INTERVAL = 1.0  # Seconds. A wait that is shorter than this is not mentioned.
_MOST_RUNS = 3


class Holdups:
    def __init__(self, space: Workspace, say: Callable[[str], None]) -> None:
        self._space, self._say = space, say
        self._look_at = time.monotonic() + _INTERVAL
        self._said: set[str] = set()

    def look_at(self, unfinished: list[Run]) -> None:
        """Call it at each poll. It says each sentence once."""
        if time.monotonic() < self._look_at:
            return
        self._look_at = time.monotonic() + _INTERVAL
        for sentence in self._sentences(unfinished):
            if sentence not in self._said:
                self._said.add(sentence)
                self._say(sentence)

    def _sentences(self, runs: list[Run]) -> Iterator[str]:
        health = scheduler_health(self._space)
        if not health.is_scheduling and not self._space.needs_inline_scheduler():
            yield f"Nothing can start, as {health.symptoms[0].problem}"
        elif all(run.wait for run in runs):  # While one of them runs, there is progress.
            for run in [each for each in runs if each.wait != Wait.UPSTREAM][:_MOST_RUNS]:
                if what := self._wait_of(run):
                    yield f"Run {run.id} of {run.job} {what}. See `cronwise why {run.job}`."

    def _wait_of(self, run: Run) -> str | None:
        if run.state == RunState.READY:
            if shortage := capacity_now(self._space).shortage(run.lane):
                return f"waits for {shortage.name}"
            if self._space.clock() - (run.ready_at or 0) < _INTERVAL * 1000:
                return None
        if run.wait == Wait.EARLIER_RUN:
            return "waits for an earlier run of the job"
        return run.wait.phrase if run.wait else None
