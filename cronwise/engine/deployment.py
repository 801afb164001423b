"""What differs between one machine and a cluster, as the engine and the operations see it.

The cluster's side is in `many_machines.py`.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from cronwise.core.model.health import Vitals
from cronwise.core.model.nodes import Node, Seats
from cronwise.core.model.run import Run
from cronwise.host.daemon_lock import daemon_info, daemon_vitals
from cronwise.host.home import Home

if TYPE_CHECKING:
    from cronwise.runner.logs import LogReader
    from cronwise.runner.orders import Start


class Deployment(Protocol):
    # Whether jobs run on this machine, so that its boot, zone, files and accounts are theirs.
    is_local: bool

    def daemon(self, now: int) -> dict[str, Any] | None:
        """The daemon's details, or None if none is running. It may be unable to work."""

    def vitals(self, now: int) -> list[Vitals]:
        """The signs of life of each daemon and worker that is running."""

    def nodes(self) -> list[Node]:
        """The daemons and workers that have registered with the database."""

    def seats(self, now: int) -> Seats | None:
        """The free workers of each queue, or None if there is just one pool."""

    def hand_over(self, orders: list["Start"]) -> list["Start"]:
        """Send orders to the cluster's workers, and return those for the caller's own runner.

        Call this in the transaction that made the orders.
        """

    def log_reader(self, run: Run, timed: bool = False) -> "LogReader":
        """With `timed`, its chunks have the marks that give the times of their lines."""

    def end_of_log(self, run: Run, lines: int, size: int) -> str: ...


class OneMachine:
    is_local = True

    def __init__(self, home: Home) -> None:
        self._home = home

    def daemon(self, now: int) -> dict[str, Any] | None:
        return daemon_info(self._home)

    def vitals(self, now: int) -> list[Vitals]:
        return [found] if (found := daemon_vitals(self._home)) else []

    def nodes(self) -> list[Node]:
        return []

    def seats(self, now: int) -> Seats | None:
        return None

    def hand_over(self, orders: list["Start"]) -> list["Start"]:
        return orders

    def log_reader(self, run: Run, timed: bool = False) -> "LogReader":
        from cronwise.runner.logs import LogReader, chunks_from

        folder, size = self._home.job_logs(run.job_id), run.output_size
        return LogReader(partial(chunks_from, folder, run.id, timed=timed, output_size=size))

    def end_of_log(self, run: Run, lines: int, size: int) -> str:
        from cronwise.runner.logs import last_lines

        return last_lines(self._home.job_logs(run.job_id), run.id, lines, size)
