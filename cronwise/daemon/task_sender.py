"""Turning new events into alerts, and sending the tasks that are due to the runner."""

import time

from cronwise.background.observers import observers_due_at, run_observers
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace

_LONGEST_DELAY = 2.0  # Seconds that tasks wait for a burst of runs to end.


class TaskSender:
    def __init__(self, space: Workspace, runner: RunnerSupervisor, collector: Collector) -> None:
        self._space, self._runner, self._collector = space, runner, collector
        self._due: int | None = 0
        self._deadline: float | None = None

    def send_due(self, has_spare_time: bool) -> None:
        name, link = self._runner.name, self._runner.link
        self._due = observers_due_at(self._space, can_send=name is not None)
        if self._due is None or self._due > self._space.clock():
            self._deadline = None
            return
        self._deadline = self._deadline or time.monotonic() + _LONGEST_DELAY
        if has_spare_time or time.monotonic() >= self._deadline:
            if (orders := run_observers(self._space, name)) and link:
                link.send(orders)
                self._collector.discover()
            self._due = observers_due_at(self._space, can_send=name is not None)
            self._deadline = self._deadline if self._due == 0 else None

    def time_to_wait(self) -> float:
        return float("inf") if self._due is None else (self._due - self._space.clock()) / 1000
