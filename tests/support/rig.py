"""The real scheduler and store, stepped by hand under a clock that the test sets.

The test takes the runner's place, through a real journal: it says when each run ends.

With `pytest --postgres` the store is a real cluster, and the rig is also its only worker. That
worker shares the daemon's journal, and one `step` does the work of both.
"""

import fcntl
import os
from collections import Counter
from datetime import datetime

import tomli_w

from cronwise import __version__
from cronwise.background.observers import run_observers
from cronwise.background.retention import prune
from cronwise.background.settle import new_collector
from cronwise.background.worker_reports import WorkerReports
from cronwise.calendars.polling import read_now
from cronwise.core.model.nodes import DAEMON, DEFAULT_QUEUE, WORKER, Node
from cronwise.core.policy.pace import START_WITHIN
from cronwise.core.time.durations import parse_duration
from cronwise.core.time.instants import format_instant
from cronwise.engine.scheduler import Scheduler
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.host.caller import Caller
from cronwise.host.config import Config
from cronwise.host.daemon_lock import DaemonLock, daemon_info
from cronwise.host.home import Home
from cronwise.operations.files.importing import ImportOptions, Input, apply_job_file
from cronwise.operations.jobs.define import add_job, edit_job
from cronwise.runner.ahead import AheadQueue
from cronwise.runner.journal import Ended, JournalWriter, start_journal
from cronwise.runner.orders import decode_order
from cronwise.store.db.sqlite import Sqlite
from cronwise.store.postgres.cluster import Cluster
from cronwise.store.postgres.connection import Postgres
from cronwise.store.store import Store
from support.rig_worker import RigWorker

RUNNER = "by-hand"


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


class Rig:
    postgres = None  # With `pytest --postgres`, the server that holds the databases.

    def __init__(self, folder, start="2027-01-04T00:00:00Z", **settings):
        self.now = instant(start)
        self.zone = "UTC"
        self.boot = self._lock = None
        self.home = Home.under(str(folder))
        self.home.create()
        self.config = Config(**settings)
        self._database = self.postgres and self.postgres.new_database()
        self.space = self._open()  # For commands. The daemon has its own connection.
        self.caller = Caller(str(folder), None)
        self.running = {}  # Orders, by run id.
        self.started = []  # Every order, as (job, slot).
        self.tasks = []  # Orders to try a condition or deliver an alert, which have yet to end.
        self.claims_ahead = False  # For the next `restart`.
        self._ahead = AheadQueue()
        self.refusal = None  # While it is set, runs fail to start, with this error.
        self._printed = Counter()  # Bytes, by run id.

        base = f"{self.home.runners}/{RUNNER}"
        self._journal_file = os.open(f"{base}.journal", os.O_RDWR | os.O_CREAT)
        fcntl.flock(self._journal_file, fcntl.LOCK_EX)
        start_journal(self._journal_file)
        self._journal = JournalWriter(self._journal_file)
        self._control = fifo.listen(f"{base}.control")
        self._told_to_stop = set()
        self.scheduler = self._daemon_node = self._worker = None
        if self.postgres:
            self.home.node = RUNNER
            self._worker = RigWorker(self._open(), RUNNER)
            self.serve(DEFAULT_QUEUE)
        self.restart()

    def open_store(self, busy_timeout=0.05):
        if self.postgres:
            connection = Postgres(self.postgres.url(self._database), busy_timeout)
            return Store(connection, Cluster(connection))
        return Store(Sqlite(self.home.database, busy_timeout))

    def _open(self):
        store = self.open_store()
        return Workspace(self.home, self.config, store, lambda: self.now, lambda: self.zone)

    def restart(self):
        """A new daemon, which knows only what is stored."""
        self._stop_daemon()
        self.daemon_space = self._open()
        self.scheduler = Scheduler(
            self.daemon_space, new_collector(self.daemon_space), self.boot, self.claims_ahead
        )
        if self.postgres:
            self.scheduler.collector.discover()  # A cluster's scheduler leaves this to its daemon.

    def serve(self, *queues):
        """In a cluster, register the rig as the worker of these queues."""
        self._worker.registered = self._register(WORKER, RUNNER, queues, self.config.workers)

    def _register(self, role, key, queues=(), workers=0):
        """Add a node to the cluster. Returns it, with its id in Procrastinate."""
        lease, cluster = self.config.lease, self.space.store.cluster
        node = Node(key, role, "rig", 1, __version__, self.now, lease, list(queues), workers, False)
        with self.space.store.transaction():
            engine_id = cluster.nodes.register(node)
            # The node must stay up, however far the test moves the clock.
            cluster.connection.send("UPDATE procrastinate_workers SET last_heartbeat = '9999-1-1'")
        return node, engine_id

    def show_a_daemon(self):
        """Takes the daemon's lock until the rig is closed, so that reports see one running."""
        self._lock = DaemonLock(self.home)
        self._lock.announce({"pid": 1})
        self._mirror_daemon_lock()

    def _mirror_daemon_lock(self):
        """A test shows that a daemon is running by taking its lock. A cluster needs a node."""
        if self.postgres and not self._daemon_node and daemon_info(self.home):
            self._daemon_node = self._register(DAEMON, "daemon")

    def configure(self, **settings):
        self.config = self.space.config = self.daemon_space.config = self.config.but(**settings)
        if self.postgres and "workers" in settings:
            self.serve(*self._worker.registered[0].queues)

    def add(self, name, replacing=False, **options):
        self._mirror_daemon_lock()
        given = options if "flow" in options else {"command": "true", **options}
        return add_job(self.space, name, given, self.caller, replacing)

    def apply(self, jobs):
        """Many jobs, by name, in one transaction."""
        text = tomli_w.dumps({"defaults": {"command": "true"}, "jobs": jobs})
        file = Input("jobs", "jobs", self.caller.folder, text.encode())
        assert not apply_job_file(self.space, file, ImportOptions()).errors

    def read_calendars(self):
        self.configure(poll_calendars=10**12)
        assert not read_now(self.space, {each.id for each in self.space.store.calendars.in_use()})

    def edit(self, name, **options):
        return edit_job(self.space, name, options, [], None, self.caller)

    def step(self):
        """Run passes until the daemon would go to sleep."""
        self._mirror_daemon_lock()
        while True:
            self._let_worker_report()
            self.carry_out(self.scheduler.step(RUNNER) + run_observers(self.daemon_space, RUNNER))
            self.scheduler.after_step()
            due = self.scheduler.next_due
            if not self.scheduler.has_more and (due is None or due > self.now):
                break
        if self.postgres and self.space.store.cluster.reports.are_waiting():
            with self.daemon_space.change() as now:  # That the last orders were taken.
                WorkerReports(self.daemon_space).record_reports(now)

    def _let_worker_report(self):
        if self.postgres:
            self._worker.report()

    def carry_out(self, orders):
        """Start these orders and, in a cluster, those that were enqueued for the rig's worker."""
        for order in orders:
            if order.ahead:  # Its deadline is put on the rig's clock.
                terms = order.ahead._replace(start_by=self.now + START_WITHIN)
                self._ahead.add(order._replace(ahead=terms))
        orders = [order for order in orders if not order.ahead]
        self._start(self._worker.fetch() + orders if self.postgres else orders)

    def start_those_ahead(self):
        """Do as a runner does with the runs that were claimed ahead."""
        starts, handed_back = self._ahead.take(len(self.running), self.now)
        self._start(starts)
        for claim in handed_back:
            self._journal.append("handed_back", *claim)

    def _start(self, orders):
        for order in orders:
            self._journal.append("intent", order.run, "key", 0)
            if self.refusal and order.run > 0:
                self._journal.append("ended", order.run, *Ended(self.now, error=self.refusal))
                continue
            self._journal.append("spawned", order.run, self.now, 0, None)
            if order.run < 0:
                self.tasks.append(order)
                continue
            self.running[order.run] = order
            self.started.append((order.env["CRONWISE_JOB"], order.env["CRONWISE_SCHEDULED_AT"]))

    def told_to_stop(self, tasks=False):
        if self.postgres:
            self._worker.stop_aborted()
        lines = fifo.read_available(self._control).splitlines()
        self._told_to_stop |= {decode_order(line).run for line in lines}
        going = {order.run for order in self.tasks} if tasks else self.running.keys()
        return sorted(self._told_to_stop & going)

    def print(self, run_id, text):
        """Add to the log of a run that is running."""
        data, store = text.encode(), self.space.store
        if self.postgres:
            store.cluster.logs.add(run_id, RUNNER, self._printed[run_id], data, b"")
        else:
            folder = self.home.job_logs(store.history.get(run_id).job_id)
            os.makedirs(folder, exist_ok=True)
            with open(f"{folder}/{run_id}.log", "ab") as log:
                log.write(data)
        self._printed[run_id] += len(data)

    def end(self, run_id, **result):
        del self.running[run_id]
        sizes = dict.fromkeys(("output_size", "log_size"), self._printed[run_id])
        ended = Ended(self.now, **sizes | (result or {"exit_code": 0}))
        self._journal.append("ended", run_id, *ended)

    def end_tasks(self, exit_code=0):
        """End every task that is running, and return their orders."""
        orders, self.tasks = self.tasks, []
        for order in orders:
            self._journal.append("ended", order.run, *Ended(self.now, exit_code))
        self.step()
        return orders

    def finish(self, job=None, **result):
        """End what is running, of one job or of all, and let the daemon react."""
        for run_id, order in list(self.running.items()):
            if job in (None, order.env["CRONWISE_JOB"]):
                self.end(run_id, **result)
        self.step()

    def finish_everything(self):
        self.step()
        while self.running:
            self.finish()

    def jump(self, to):
        """Move the clock, by a duration such as `90s` or `-90s`, or to an instant."""
        if to.endswith("Z"):
            self.now = instant(to)
        else:
            self.now += parse_duration(to.lstrip("-")) * (-1 if to.startswith("-") else 1)

    def live(self, length, finishing=True):
        """Let time pass with the daemon running. With `finishing`, runs take no time."""
        end = self.now + parse_duration(length)
        while True:
            self.finish_everything() if finishing else self.step()
            if self.now == end:
                return
            self.now = min(end, self.now + 3_600_000, self.scheduler.next_due or end)

    def prune(self):
        list(prune(self.space))

    def runs(self, job):
        """Oldest first."""
        return self.space.store.history.newest(self.space.job(job).id)[::-1]

    def story(self, job):
        """The status, first slot and number of slots of each row."""
        return [(run.status, format_instant(run.slot), run.slots) for run in self.runs(job)]

    def events(self):
        return [event for _, event in self.space.store.events.after(0, 10**6)]

    def _stop_daemon(self):
        if self.scheduler is not None:
            self.scheduler.collector.close()
            self.daemon_space.store.close()

    def close(self):
        if self._lock:
            self._lock.close()
        self._stop_daemon()
        self.space.store.close()
        os.close(self._journal_file)
        os.close(self._control)
        if self.postgres:
            self._worker.close()
            self.postgres.sql("postgres", f"DROP DATABASE {self._database} WITH (FORCE)")
