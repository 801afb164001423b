"""The runner's loop. It outlives its daemon until its last run has ended."""

import errno
import os
import resource
import signal
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial

from cronwise.core.model.task import OrderId
from cronwise.host import fifo
from cronwise.host.mounts import Mounts
from cronwise.host.processes import given_environment
from cronwise.host.scopes import why_stopping
from cronwise.host.signals import signal_pipe
from cronwise.runner.ahead import AheadQueue
from cronwise.runner.child import Child, now
from cronwise.runner.identity import identity_for, take_own_account
from cronwise.runner.journal import Ended, Intent, JournalWriter, RunNote, Spawned
from cronwise.runner.log_sync import LogSyncer
from cronwise.runner.mail import Mailer
from cronwise.runner.orders import (
    RUN_KEY_VARIABLE,
    ExpectTerm,
    Order,
    Renew,
    Start,
    decode_order,
    since_boot,
)
from cronwise.runner.pipes import Pipes
from cronwise.runner.placement import PLACEMENT_VARIABLE, Place, take_place
from cronwise.runner.spawning import explain_failed_spawn
from cronwise.runner.survivors import Survivors

_RETRY_DISK = 0.5
_LONGEST_WAIT = 10.0
_TOUCH_INTERVAL = 20.0


class Runner:
    def __init__(self, orders: int, control: int, journal: int, wake_path: str) -> None:
        self._orders = orders
        self._journal = JournalWriter(journal)
        self._wake_path = wake_path
        self._environment = given_environment()
        self._account = take_own_account(self._environment)
        self._place = Place()
        if placement := self._environment.pop(PLACEMENT_VARIABLE, None):
            self._place = take_place(placement)
            self._journal.append("confinement", *self._place.confinement())
        self._mounts, self._pipes = Mounts(os.path.dirname(wake_path)), Pipes()
        self._mailer = Mailer(self._environment, self._mounts, self._pipes)
        self._partial = {orders: b"", control: b""}
        for descriptor in (orders, control):
            self._pipes.watch(descriptor, partial(self._read_orders, descriptor))
        signals = _catch_signals()
        self._pipes.watch(signals, partial(self._read_signals, signals))
        self._accepting = True
        self._disk_is_full = False
        self._must_wake_daemon = False
        self._ahead = AheadQueue()
        self._waiting: deque[Start] = deque()  # Orders whose intent is not yet in the journal.
        self._deferred: deque[Start] = deque()  # Those whose intent is, but that have yet to start.
        self._stopped_early: set[int] = set()  # A command's stop can overtake the daemon's start.
        self._children: dict[int, Child] = {}  # By run.
        self._by_pid: dict[int, Child] = {}
        self._survivors = Survivors(self._mounts)
        self._syncer = LogSyncer()
        self._touch_at = 0.0
        self._stopping: str | None = None  # Why systemd is ending every run.

    def run(self) -> None:
        wait = 0.0
        while self._accepting or self._children or self._mailer.sending or self._journal.unwritten:
            self._pipes.wait(wait)
            self._reap()
            self._journal.flush()
            self._start_waiting()
            wait = self._advance_children()
            if self._ahead.expires_at is not None:
                wait = min(wait, self._start_ahead())
            if self._deferred and self._start_deferred():
                wait = 0.0
            if self._waiting or self._journal.unwritten:
                wait = min(wait, _RETRY_DISK)
            self._wake_daemon()
        if self._place.cgroups:
            self._place.cgroups.close()
        self._record("exit")
        self._wake_daemon()
        self._syncer.close()

    def _read_signals(self, descriptor: int) -> None:
        """TERM in a scope means that the scope is stopping, and will end with KILL."""
        if signal.SIGTERM in fifo.read_available(descriptor) and (service := self._place.scope_of):
            self._stop_accepting()
            # A daemon says why beforehand. Without one, a run may end before we get to know.
            if self._children and not self._stopping and (why := why_stopping(service)):
                self._obey(ExpectTerm(why))

    def _read_orders(self, descriptor: int) -> None:
        if data := fifo.read_available(descriptor):
            *lines, self._partial[descriptor] = (self._partial[descriptor] + data).split(b"\n")
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # Anyone can write to `control`.
                    self._obey(decode_order(line))
        elif descriptor == self._orders:
            self._stop_accepting()

    def _stop_accepting(self) -> None:
        if self._accepting:
            self._pipes.forget(self._orders)
            self._accepting = False
            self._waiting.clear()  # With no intent on record, the next daemon queues them again.
            self._ahead.clear()
            self._record("closed")

    def _obey(self, order: Order) -> None:
        if isinstance(order, Start):
            (self._ahead.add if order.ahead else self._waiting.append)(order)
        elif isinstance(order, Renew):
            for each in self._children.values():
                each.renew(order.lease)
            self._deferred = deque(
                each._replace(lease=each.lease and max(each.lease, order.lease))
                for each in self._deferred
            )
        elif isinstance(order, ExpectTerm):
            if self._place.scope_of:
                self._stopping = order.why
                for each in self._children.values():
                    each.expect_term(order.why)
        elif child := self._children.get(order.run):
            self._reap()
            child.stop("request", order.kill_within)
        else:
            self._stopped_early.add(order.run)
            for deferred in [each for each in self._deferred if each.run == order.run]:
                self._deferred.remove(deferred)
                self._start(deferred)

    def _start_waiting(self) -> None:
        while self._waiting:
            order, unfinished = self._waiting[0], len(self._children) + len(self._deferred)
            intent = Intent(order.env[RUN_KEY_VARIABLE], order.kill_after)
            if self._journal.unwritten or not self._journal.reserve(unfinished + 1):
                break
            if not self._journal.append("intent", order.run, *intent):
                self._journal.unwritten = b"\n"  # Take it back, and end any part that was written.
                break
            if not self._start(self._waiting.popleft()):
                self._deferred.append(order)
                limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
                step = f"waiting for other runs to free file descriptors (`ulimit -n` is {limit})"
                self._note(order.run, RunNote.BLOCKED, step)
        if self._waiting and not self._disk_is_full:
            self._record("stalled")
        self._disk_is_full = bool(self._waiting)

    def _start_ahead(self) -> float:
        """Returns how long the loop may sleep."""
        held = [*self._children, *(order.run for order in (*self._waiting, *self._deferred))]
        busy = sum(not OrderId(run).is_task for run in held)
        starts, handed_back = self._ahead.take(busy, since_boot())
        for run, claimed_at in handed_back:
            self._record("handed_back", run, claimed_at)
        if starts:
            self._waiting += starts
            self._start_waiting()
            self._must_wake_daemon = True
            return 0
        expires_at = self._ahead.expires_at
        return _LONGEST_WAIT if expires_at is None else max(0.0, expires_at - since_boot())

    def _start_deferred(self) -> bool:
        """Says whether it started any."""
        before = len(self._deferred)
        while self._deferred and self._start(self._deferred[0]):
            self._note(self._deferred.popleft().run, RunNote.UNBLOCKED, "")
        return len(self._deferred) < before

    def _start(self, order: Start) -> bool:
        """Starts the run, or records why it cannot start. False means that it must wait."""
        if order.lenient and (earlier := self._survivors.in_the_way_of(order)):
            order = earlier.without_what_blocked(order)
        if refusal := self._refusal(order):
            self._record("ended", order.run, *refusal)
            return True
        try:
            identity = identity_for(order, self._environment, self._account)
            child = Child(
                order, identity, self._mounts, self._pipes, self._place.cgroups, self._note
            )
        except Exception as error:  # Whatever it is, it must not end the other runs.
            if isinstance(error, OSError) and error.errno == errno.EMFILE:
                if _raise_descriptor_limit():
                    return self._start(order)
                if self._children or self._mailer.sending:
                    return False
            failure = Ended(now(), error=explain_failed_spawn(order, error))
            self._record("ended", order.run, *failure)
            return True
        spawned = Spawned(child.started_at, child.pid, child.start_time)
        self._journal.append("spawned", order.run, *spawned)
        if child.cgroup:
            self._journal.append("cgroup", order.run, child.cgroup.cgroup.path)
        self._children[order.run] = self._by_pid[child.pid] = child
        return True

    def _refusal(self, order: Start) -> Ended | None:
        if order.run in self._stopped_early:
            return Ended(now(), stopped="request")
        if self._stopping:
            return Ended(now(), stopped=self._stopping)
        if order.lease is not None and order.lease <= since_boot():
            return Ended(now(), stopped="lease")
        if earlier := self._survivors.in_the_way_of(order):
            step = earlier.blocked_step or "stuck in the same command"
            stuck = (
                f"an earlier run is still {step}, and its process {earlier.pid} cannot be killed"
            )
            return Ended(now(), error=stuck)
        return None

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
        for child in list(self._children.values()):
            if (again := child.advance(clock)) is None:
                self._finish(child)
            else:
                wake_at = min(wake_at, again)
        self._mailer.end_overdue(clock)
        if self._children and clock >= self._touch_at:
            self._touch_at = clock + _TOUCH_INTERVAL
            self._journal.touch()
        return max(0.0, min(wake_at, self._syncer.advance(clock)) - clock)

    def _finish(self, child: Child) -> None:
        run, ended = child.order.run, child.finish()
        del self._children[run]
        if not child.has_exited:
            del self._by_pid[child.pid]
        if child.survivors:
            self._survivors.add(child)
            pids = ", ".join(map(str, child.survivors[:10]))
            self._note(run, RunNote.SURVIVED, f"KILL did not end process {pids}")
        if child.can_start_without:
            self._deferred.appendleft(child.without_what_blocked(child.order))
            return
        if ended.values and not self._journal.reserve(len(self._children), ended.values):
            ended = ended._replace(values=None, error="the disk had no space for its values")
        self._record("ended", run, *ended)
        if not OrderId(run).is_task:
            self._syncer.add(child.log.paths())
        if error := self._mailer.send(child.order, child.identity, ended):
            self._record("unmailed", run, error)

    def _note(self, run: int, note: RunNote, text: str) -> None:
        self._record("note", run, note, text)

    def _record(self, kind: str, *values: object) -> None:
        self._journal.append(kind, *values)
        self._must_wake_daemon = True

    def _wake_daemon(self) -> None:
        if self._must_wake_daemon and not (self._journal.unwritten or self._ahead.has_plenty):
            self._must_wake_daemon = False
            if not self._accepting:
                self._journal.sync()  # It may be long before anyone copies this to the database.
            fifo.send(self._wake_path)


def _raise_descriptor_limit() -> bool:
    """Jobs inherit the limit, so it is raised only once it has been reached."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 2 * soft), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] > soft


def _catch_signals() -> int:
    """Catch what we inherited as ignored, since only a caught signal is reset for a job.

    TERM is caught too: at shutdown the jobs get it as well, and their ends should be recorded.
    """
    ignored = {each for each in signal.valid_signals() if signal.getsignal(each) == signal.SIG_IGN}
    return signal_pipe(ignored | {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP})


def main() -> None:
    *numbers, wake_path = sys.argv[-4:]
    orders, control, journal = map(int, numbers)
    for descriptor in (orders, control, journal):
        os.set_inheritable(descriptor, False)
    Runner(orders, control, journal, wake_path).run()
