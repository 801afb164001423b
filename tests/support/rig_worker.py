"""A cluster's worker for the rig: the real ledger and collector, without Procrastinate's thread."""

from cronwise.cluster.app import job_status
from cronwise.cluster.worker_ledger import WorkerLedger
from cronwise.engine.collector import Collector
from cronwise.store.postgres.connector import at_once
from cronwise.store.postgres.job_queue import queue_name


class RigWorker:
    def __init__(self, space, runner):
        self._space, self._runner, self._cluster = space, runner, space.store.cluster
        self._ledger = WorkerLedger(space)
        self._collector = Collector(space, self._ledger)
        self.registered = None  # Its node, and that node's id in Procrastinate.

    def fetch(self):
        """The orders that it may start."""
        (node, engine_id), manager, fetched = (
            self.registered,
            self._cluster.job_queue.manager,
            set(),
        )
        queues = [queue_name(name, tasks) for name in node.queues for tasks in (False, True)]
        while job := at_once(manager.fetch_job(queues, engine_id)):
            fetched.add(job.id)
        return self._ledger.take(fetched, node, engine_id, self._runner) if fetched else []

    def report(self):
        self._collector.discover()
        if self._collector.read():
            self._collector.record(self._space.clock())
            for job, status in self._ledger.send().items():
                self._cluster.job_queue.finish(job, job_status(status))
            self._collector.committed()

    def stop_aborted(self):
        self._ledger.abort(self._cluster.orders.aborted())
        self._collector.committed()

    def close(self):
        self._collector.close()
        self._space.store.close()
