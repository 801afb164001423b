"""Procrastinate's worker, in a thread beside the event loop that has the runner.

Its task leaves each order here, and waits until the loop has reported that order's end.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from math import inf

from procrastinate.jobs import Job
from procrastinate.jobs import Status as JobStatus
from procrastinate.manager import JobManager

from cronwise.cluster.app import HAND_OVER, make_app
from cronwise.core.errors import CronwiseError
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.connector import Connector

_BATCH = 4  # The most fetched jobs that wait to be passed on together.

# Seconds.
_POLL_INTERVAL = 1.0  # A notification can be missed only while the connection is replaced.
_STOP_WITHIN = 2.0

# Every failed run would otherwise be printed with a traceback.
logging.getLogger("procrastinate").addHandler(logging.NullHandler())


class NodeJobManager(JobManager):
    """It makes Procrastinate's worker a part of the node, which is registered as that worker.

    A node keeps its id over a restart, and its loop sends the heartbeats, because they also renew
    the runs' lease. So they go on in a drain, and end if the loop hangs. Procrastinate's worker
    stops at the first error from the database, so none is passed on: the loop reports the outage,
    and a daemon tidies up any job that is left behind.
    """

    def __init__(
        self, db: Postgres, worker_id: Callable[[], int | None], on_last: Callable[[], None]
    ) -> None:
        """`worker_id` gives the node's id, or None while it cannot take another job.

        `on_last` is called when no further job is to be had for now.
        """
        super().__init__(Connector(db))
        self._worker_id, self._on_last = worker_id, on_last

    async def register_worker(self) -> int:
        return 0

    async def unregister_worker(self, worker_id: int) -> None:
        pass

    async def prune_stalled_workers(self, seconds_since_heartbeat: float) -> list[int]:
        return []  # Only a daemon declares a node lost.

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        with suppress(CronwiseError):
            if (own_id := self._worker_id()) and (job := await super().fetch_job(queues, own_id)):
                return job
        asyncio.get_running_loop().call_soon(self._on_last)  # After the last job's task has begun.
        return None

    async def finish_job(self, job: Job, status: JobStatus, delete_job: bool) -> None:
        with suppress(CronwiseError):
            await super().finish_job(job, status, delete_job)


class Consumer:
    """The event loop calls the public methods. The others run in the thread."""

    def __init__(self, queues: list[str], concurrency: int, wake: Callable[[], object]) -> None:
        self._queues, self._concurrency, self._wake = queues, concurrency, wake
        self._thread: threading.Thread | None = None
        self._loop = asyncio.new_event_loop()
        self._worker: asyncio.Task[None] | None = None
        self._engine_id = self._capacity = 0
        self._waiting: dict[int, asyncio.Future[str]] = {}
        self._unannounced: list[int] = []
        self.fetched: set[int] = set()  # The jobs whose order the event loop has yet to take.
        self.aborted: set[int] = set()

    def serve(self, connect: Callable[[], Postgres], engine_id: int, capacity: int) -> None:
        """Have up to `capacity` jobs from now on."""
        self._engine_id, self._capacity = engine_id, capacity
        if capacity and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._run, args=[connect()], daemon=True)
            self._thread.start()

    def has(self, job: int) -> bool:
        return job in self._waiting

    def end(self, statuses: Mapping[int, str]) -> None:
        """Let the tasks of these jobs return."""
        if own := {job: status for job, status in statuses.items() if self.has(job)}:
            self._loop.call_soon_threadsafe(self._resolve, own)

    def stop(self) -> None:
        """Wait until the jobs that have ended are marked so."""
        if self._thread and self._worker:
            self._loop.call_soon_threadsafe(self._worker.cancel)
            self._thread.join(_STOP_WITHIN)

    def _run(self, db: Postgres) -> None:
        db.commit_without_waiting()  # A start depends on taking the order, which does wait.
        app = make_app(Connector(db))
        app.job_manager = NodeJobManager(db, self._id_if_free, self._announce)
        worker = app.run_worker_async(
            queues=self._queues,
            concurrency=self._concurrency,
            additional_context={HAND_OVER: self._hand_over},
            delete_jobs="successful",
            fetch_job_polling_interval=_POLL_INTERVAL,
            update_heartbeat_interval=inf,
            install_signal_handlers=False,
        )
        self._worker = self._loop.create_task(worker)
        with closing(db), suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._worker)

    def _id_if_free(self) -> int | None:
        return self._engine_id if len(self._waiting) < self._capacity else None

    async def _hand_over(self, job: int) -> str:
        if job not in self._waiting:  # It is, if someone has retried a running job by hand.
            self._waiting[job] = self._loop.create_future()
            self._unannounced.append(job)
            if len(self._waiting) >= self._capacity or len(self._unannounced) >= _BATCH:
                self._announce()
        ended = self._waiting[job]
        while not ended.done():
            try:
                await asyncio.shield(ended)
            except asyncio.CancelledError:  # This is how Procrastinate aborts a task.
                self.aborted.add(job)
                self._wake()
        self.aborted.discard(job)
        return ended.result()

    def _announce(self) -> None:
        """Jobs are fetched one by one, but are passed on together, as each take costs a commit."""
        if self._unannounced:
            self.fetched.update(self._unannounced)
            self._unannounced.clear()
            self._wake()

    def _resolve(self, statuses: dict[int, str]) -> None:
        for job, status in statuses.items():
            if ended := self._waiting.pop(job, None):
                ended.set_result(status)
