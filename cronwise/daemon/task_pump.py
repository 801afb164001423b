"""The daemon's part in alerts: reading the events, and handing what is due to the runner."""

import time

from cronwise.background.observers import observers_due_at, run_observers
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace

_WHILE_BUSY = 2.0  # Seconds that it waits for a quiet moment, so that a burst goes first.


class TaskPump:
    def __init__(self, space: Workspace, runner: RunnerSupervisor, collector: Collector) -> None:
        self._space, self._runner, self._collector = space, runner, collector
        self._due: int | None = 0
        self._at_latest: float | None = None

    def work(self, unhurried: bool) -> None:
        name, link = self._runner.name, self._runner.link
        self._due = observers_due_at(self._space, can_send=name is not None)
        if self._due is None or self._due > self._space.clock():
            self._at_latest = None
            return
        self._at_latest = self._at_latest or time.monotonic() + _WHILE_BUSY
        if unhurried or time.monotonic() >= self._at_latest:
            if (orders := run_observers(self._space, name)) and link:
                link.send(orders)
                self._collector.discover()
            self._due = observers_due_at(self._space, can_send=name is not None)
            self._at_latest = self._at_latest if self._due == 0 else None

    def time_to_wait(self) -> float:
        return float("inf") if self._due is None else (self._due - self._space.clock()) / 1000
