"""The daemon's part in alerts: reading the events, and handing what is due to the runner."""

import time

from cronwise.daemon.runners import OwnRunner
from cronwise.operations.collector import Collector
from cronwise.operations.observers import alerts_due, tend_alerts
from cronwise.operations.workspace import Workspace

_WHILE_BUSY = 0.1  # Seconds between its transactions.


class Courier:
    def __init__(self, space: Workspace, runner: OwnRunner, collector: Collector) -> None:
        self._space, self._runner, self._collector = space, runner, collector
        self._due: int | None = 0
        self._rest_until = 0.0

    def work(self, unhurried: bool) -> None:
        name, link = self._runner.name, self._runner.link
        self._due = alerts_due(self._space, can_send=name is not None)
        if self._due is None or self._due > self._space.clock():
            return
        if unhurried or time.monotonic() >= self._rest_until:
            if (orders := tend_alerts(self._space, name)) and link:
                link.send(orders)
                self._collector.discover()
            self._due = alerts_due(self._space, can_send=name is not None)
            is_behind = self._due == 0
            self._rest_until = 0 if is_behind else time.monotonic() + _WHILE_BUSY

    def time_to_wait(self) -> float:
        if self._due is None:
            return float("inf")
        return max(self._due / 1000 - time.time(), self._rest_until - time.monotonic())
