"""Procrastinate's queue, which carries orders to workers. Everything here is its public API."""

from collections.abc import Iterable
from contextlib import suppress

from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from cronwise.core.model.task import OrderId
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.connector import Connector, at_once
from cronwise.store.postgres.orders import Order

TASK_NAME = "cronwise"
_TASK_SUFFIX = "!"  # Databases store it, so it cannot change. A user's queue cannot contain it.
_KEEP_UNSUCCESSFUL_HOURS = 1


def queue_name(queue: str, for_tasks: bool) -> str:
    """Tasks are kept apart from runs, so that a worker with no spare capacity still takes them."""
    return queue + _TASK_SUFFIX if for_tasks else queue


def _numbers(jobs: Iterable[Job]) -> dict[int, int]:
    """Someone may have deferred a job by hand, with any arguments."""
    numbers = {job.id or 0: job.task_kwargs.get("number") for job in jobs}
    return {job: number if isinstance(number, int) else 0 for job, number in numbers.items()}


class JobQueue:
    def __init__(self, db: Postgres) -> None:
        self.manager = JobManager(Connector(db))

    def defer(self, orders: list[Order]) -> list[int]:
        """All get the same priority, because the dispatcher has already put them in order."""
        jobs = [
            Job(
                queue=queue_name(queue, OrderId(number).is_task),
                task_name=TASK_NAME,
                task_kwargs={"number": number},
                lock=None,
                queueing_lock=None,
            )
            for number, queue, _ in orders
        ]
        return [job.id or 0 for job in self.manager.batch_defer_jobs(jobs)]

    def withdraw(self, job_id: int) -> None:
        self.manager.cancel_job_by_id(job_id, delete_job=True)

    def abort(self, job_id: int) -> None:
        self.manager.cancel_job_by_id(job_id, abort=True)

    def stalled(self) -> dict[int, int]:
        """The number of the order of each job whose worker is silent or gone."""
        return _numbers(at_once(self.manager.get_stalled_jobs(task_name=TASK_NAME)))

    def doing(self) -> dict[int, int]:
        return _numbers(self.manager.list_jobs(task=TASK_NAME, status=Status.DOING.value))

    def finish(self, job_id: int, status: Status) -> None:
        """Call outside a transaction, since it fails if the job's worker has just done so."""
        with suppress(StoreUnavailable):
            is_done_with = status == Status.SUCCEEDED
            at_once(self.manager.finish_job_by_id_async(job_id, status, delete_job=is_done_with))

    def delete_old_jobs(self) -> None:
        ends = {"include_failed": True, "include_cancelled": True, "include_aborted": True}
        at_once(self.manager.delete_old_jobs(_KEEP_UNSUCCESSFUL_HOURS, None, **ends))

    def register_worker(self) -> int:
        return at_once(self.manager.register_worker())

    def send_heartbeat(self, worker_id: int) -> None:
        at_once(self.manager.update_heartbeat(worker_id))

    def unregister_worker(self, worker_id: int) -> None:
        at_once(self.manager.unregister_worker(worker_id))
