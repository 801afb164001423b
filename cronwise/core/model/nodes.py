"""The daemons and workers of a cluster."""

from typing import NamedTuple

from cronwise.core.audience import worded
from cronwise.core.errors import Problem
from cronwise.core.time.durations import SECOND

DAEMON, WORKER = "daemon", "worker"
DEFAULT_QUEUE = "default"
FOR_WORKERS = "+"  # Stored as the runner's name of a run or task that was sent to the workers.
START_STANDBY = "Start the standby, or change synchronous_standby_names."


def heartbeat_interval(lease: int) -> int:
    return min(2 * SECOND, lease // 4)


def unserved(queue: str) -> Problem:
    fix = worded(f"Start one with `cronwise worker --queue {queue}`.", "Start one that does.")
    return Problem(f"no worker serves the queue {queue}.", fix)


class Node(NamedTuple):
    key: str
    role: str
    host: str
    pid: int
    version: str
    started_at: int
    lease: int  # Its runner stops its runs once this long has passed without a heartbeat.
    queues: list[str]
    workers: int
    is_draining: bool
    heartbeat_at: int = 0
    running: int = 0

    @property
    def name(self) -> str:
        return f"{self.role} {self.host}:{self.pid}"

    @property
    def lost_after(self) -> int:
        """After this long without a heartbeat, its runs have certainly been stopped."""
        return self.lease + max(self.lease // 3, 2 * SECOND)

    def state(self, now: int) -> str:
        if now - self.heartbeat_at > 3 * heartbeat_interval(self.lease):
            return "silent"
        return "draining" if self.is_draining else "up"


class Seats:
    """The workers' spare capacity, by queue. A worker's capacity is shared by all its queues."""

    def __init__(self, workers: list[Node], enqueued: dict[str, int]) -> None:
        # Workers with fewer queues are filled first, to keep the others free for their own queues.
        self._workers = sorted(workers, key=lambda node: len(node.queues))
        self._free = {node.key: max(0, node.workers - node.running) for node in workers}
        for queue, runs in enqueued.items():
            for _ in range(runs):
                self.take(queue)

    @property
    def free(self) -> int:
        return sum(self._free.values())

    def is_served(self, queue: str) -> bool:
        return any(queue in node.queues for node in self._workers)

    def size_of(self, queue: str) -> int:
        return sum(node.workers for node in self._workers if queue in node.queues)

    def free_in(self, queue: str) -> int:
        return sum(self._free[node.key] for node in self._workers if queue in node.queues)

    def take(self, queue: str) -> None:
        for node in self._workers:
            if queue in node.queues and self._free[node.key]:
                self._free[node.key] -= 1
                return
