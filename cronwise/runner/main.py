"""The runner's loop. It outlives its daemon for as long as it has runs to see through."""

import os
import resource
import select
import signal
import sys
import time
from collections import deque
from contextlib import suppress

from cronwise.host import fifo
from cronwise.host.processes import given_environment
from cronwise.host.signals import signal_pipe
from cronwise.runner.child import Child, now
from cronwise.runner.identity import WrongAccount
from cronwise.runner.journal import Ended, Intent, JournalWriter, Spawned
from cronwise.runner.mail import Mailer
from cronwise.runner.orders import RUN_KEY_VARIABLE, Order, Renew, Start, decode_order, since_boot
from cronwise.runner.spawning import explain_failed_spawn

_RETRY_DISK = 0.5
_LONGEST_WAIT = 10.0


class Runner:
    def __init__(self, orders: int, control: int, journal: int, wake_path: str) -> None:
        self._orders = orders
        self._journal = JournalWriter(journal)
        self._wake_path = wake_path
        self._signals = _catch_signals()
        self._environment = given_environment()
        self._mailer = Mailer(self._environment)
        self._partial = {orders: b"", control: b""}
        self._poller = select.poll()
        for descriptor in (orders, control, self._signals):
            self._poller.register(descriptor, select.POLLIN)
        self._accepting = True
        self._stalled = False
        self._news = False
        self._waiting: deque[Start] = deque()
        self._stopped_early: set[int] = set()  # A command's stop can overtake the daemon's start.
        self._children: dict[int, Child] = {}  # By run.
        self._by_pid: dict[int, Child] = {}
        self._by_pipe: dict[int, Child] = {}

    def run(self) -> None:
        wait = 0.0
        while self._accepting or self._children or self._mailer.sending or self._journal.unwritten:
            for descriptor, _ in self._poller.poll(wait * 1000):
                self._read(descriptor)
            self._reap()
            self._journal.flush()
            self._start_waiting()
            wait = self._advance_children()
            if self._waiting or self._journal.unwritten:
                wait = min(wait, _RETRY_DISK)
            self._tell_daemon()
        self._record("exit")
        self._tell_daemon()

    def _read(self, descriptor: int) -> None:
        if descriptor in self._by_pipe:
            if not self._by_pipe[descriptor].copy_output():
                self._unwatch(descriptor)
        elif descriptor == self._signals:
            fifo.read_available(descriptor)
        elif data := fifo.read_available(descriptor):
            *lines, self._partial[descriptor] = (self._partial[descriptor] + data).split(b"\n")
            for line in lines:
                self._obey(decode_order(line))
        elif descriptor == self._orders:
            self._poller.unregister(descriptor)
            self._accepting = False
            self._waiting.clear()  # With no intent on record, the next daemon queues them again.
            self._record("closed")

    def _obey(self, order: Order) -> None:
        if isinstance(order, Start):
            self._waiting.append(order)
        elif isinstance(order, Renew):
            for each in self._children.values():
                each.renew(order.lease)
        elif child := self._children.get(order.run):
            self._reap()
            child.stop("request", order.kill_within)
        else:
            self._stopped_early.add(order.run)

    def _start_waiting(self) -> None:
        while self._waiting:
            order = self._waiting[0]
            intent = Intent(order.env[RUN_KEY_VARIABLE], order.kill_after)
            if self._journal.unwritten or not self._journal.reserve(len(self._children) + 1):
                break
            if not self._journal.append("intent", order.run, *intent):
                self._journal.unwritten = b"\n"  # Take it back, and end any part that was written.
                break
            self._start(self._waiting.popleft())
        if self._waiting and not self._stalled:
            self._record("stalled")
        self._stalled = bool(self._waiting)

    def _start(self, order: Start) -> None:
        if order.run in self._stopped_early:
            self._record("ended", order.run, *Ended(now(), stopped="request"))
            return
        if order.lease is not None and order.lease <= since_boot():
            self._record("ended", order.run, *Ended(now(), stopped="lease"))
            return
        _make_room_for_descriptors(len(self._children))
        try:
            child = Child(order, self._environment)
        except (OSError, ValueError, WrongAccount) as error:
            self._record(
                "ended", order.run, *Ended(now(), error=explain_failed_spawn(order, error))
            )
            return
        spawned = Spawned(child.started_at, child.pid, child.start_time)
        self._journal.append("spawned", order.run, *spawned)
        self._children[order.run] = self._by_pid[child.pid] = self._by_pipe[child.pipe] = child
        self._poller.register(child.pipe, select.POLLIN)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (waited := os.wait4(-1, os.WNOHANG))[0]:
                if child := self._by_pid.pop(waited[0], None):
                    child.exited(*waited[1:])
                elif failure := self._mailer.exited(*waited[:2]):
                    self._record("unmailed", *failure)

    def _advance_children(self) -> float:
        """Returns how long the loop may sleep."""
        clock = time.monotonic()
        wake_at = clock + _LONGEST_WAIT
        for run, child in list(self._children.items()):
            if (again := child.advance(clock)) is not None:
                wake_at = min(wake_at, again)
                continue
            if self._by_pipe.get(child.pipe) is child:
                self._unwatch(child.pipe)
            del self._children[run]
            ended = child.finish()
            if ended.values and not self._journal.reserve(len(self._children), ended.values):
                ended = ended._replace(values=None, error="the disk had no room for its values")
            self._record("ended", run, *ended)
            if trouble := self._mailer.send(child.order, child.identity, ended):
                self._record("unmailed", run, trouble)
        self._mailer.end_overdue(clock)
        return max(0.0, wake_at - clock)

    def _unwatch(self, pipe: int) -> None:
        self._poller.unregister(pipe)
        del self._by_pipe[pipe]

    def _record(self, kind: str, *values: object) -> None:
        self._journal.append(kind, *values)
        self._news = True

    def _tell_daemon(self) -> None:
        if self._news and not self._journal.unwritten:
            self._news = False
            if not self._accepting:
                self._journal.sync()  # It may be long before anyone copies this to the database.
            fifo.send(self._wake_path)


def _catch_signals() -> int:
    """Catch what we inherited as ignored, since only a caught signal is reset for a job.

    TERM is caught too: at shutdown the jobs get it as well, and their ends should be recorded.
    """
    ignored = {each for each in signal.valid_signals() if signal.getsignal(each) == signal.SIG_IGN}
    return signal_pipe(ignored | {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP})


def _make_room_for_descriptors(children: int) -> None:
    """Jobs inherit the limit, so it is raised only for a pool that needs it."""
    if children > 100:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, max(soft, 3 * children + 32)), hard))


def main() -> None:
    *numbers, wake_path = sys.argv[-4:]
    orders, control, journal = map(int, numbers)
    for descriptor in (orders, control, journal):
        os.set_inheritable(descriptor, False)
    Runner(orders, control, journal, wake_path).run()
