"""The Procrastinate application, which has one task.

Procrastinate's own commands take it as `--app cronwise.cluster.app.app`. They need
CRONWISE_DATABASE to be set.
"""

import os
from collections.abc import Awaitable, Callable

from procrastinate import App, BaseConnector, JobContext, PsycopgConnector
from procrastinate.exceptions import JobAborted
from procrastinate.jobs import Status as JobStatus

from cronwise.core.model.run import Status
from cronwise.host.home import DATABASE_VARIABLE
from cronwise.store.postgres.job_queue import TASK_NAME

HAND_OVER = "hand_over"  # The key of a `HandOver` in the worker's additional context.

# Given a job's id, it waits until the runner is done with that job's order.
HandOver = Callable[[int], Awaitable[str]]


class RunFailed(Exception):
    pass


def job_status(run_status: str) -> JobStatus:
    known = {Status.SUCCEEDED.value: JobStatus.SUCCEEDED, Status.CANCELLED.value: JobStatus.ABORTED}
    return known.get(run_status, JobStatus.FAILED)


async def run_order(context: JobContext, /, number: int, **older_arguments: object) -> None:
    """Retries are not Procrastinate's to make: a daemon queues each as an order of its own."""
    hand_over: HandOver | None = context.additional_context.get(HAND_OVER)
    if hand_over is None:
        raise RunFailed("only `cronwise worker` has a runner to start this")
    status = await hand_over(context.job.id or 0)
    if job_status(status) == JobStatus.ABORTED:
        raise JobAborted
    if job_status(status) == JobStatus.FAILED:
        raise RunFailed(f"order {number} ended as {status}")


def make_app(connector: BaseConnector) -> App:
    made = App(connector=connector)
    made.task(name=TASK_NAME, pass_context=True)(run_order)
    return made


app = make_app(
    PsycopgConnector(
        conninfo=os.environ.get(DATABASE_VARIABLE, ""),
        kwargs={"options": "-c search_path=cronwise"},
    )
)
