"""Recording what a cluster's workers have reported, and passing requests to stop on to them."""

from cronwise.background.ledger import NEVER_STARTED, record_note, requeue
from cronwise.background.tasks import end_task
from cronwise.core.model.nodes import FOR_WORKERS
from cronwise.core.model.run import Claim, Status
from cronwise.core.model.task import OrderId, Task, TaskFailure
from cronwise.engine.runs.transitions import finish
from cronwise.engine.workspace import Workspace
from cronwise.store.postgres.reports import Report, ReportKind, decode_outcome
from cronwise.store.store import Store

_ENDINGS = (ReportKind.RUN_ENDED, ReportKind.NEVER_STARTED, ReportKind.TASK_ENDED)


def with_workers(store: Store, numbers: list[int]) -> dict[int, Claim | Task]:
    """The runs and tasks of these orders, except those that have been removed with their job."""
    kinds = {OrderId(number).is_task for number in numbers}
    claims = store.queue.claims(FOR_WORKERS) if False in kinds else []
    tasks = store.tasks.all(FOR_WORKERS) if True in kinds else []
    found: list[Claim | Task] = [*claims, *tasks]
    return {each.id: each for each in found if each.id in numbers}


class WorkerReports:
    def __init__(self, space: Workspace) -> None:
        assert space.store.cluster
        self._space, self._store, self._cluster = space, space.store, space.store.cluster

    def have_reports(self) -> bool:
        return self._cluster.reports.are_waiting()

    def record_reports(self, now: int) -> None:
        """Call in a transaction. Only the first report of an order's end counts."""
        reports, ended = self._cluster.reports.take_all(), []
        held = with_workers(self._store, [number for _, number in reports if number])
        job_ids = {each.job_id for each in held.values() if isinstance(each, Claim)}
        with self._store.breakers.looked_up(job_ids):
            for report, number in reports:
                self._record(report, held.get(number or 0), now)
                if number and report.order_id and report.kind in _ENDINGS:
                    held.pop(number, None)
                    ended.append(report.order_id)
        if ended:
            self._cluster.orders.remove(ended)

    def _record(self, report: Report, subject: Claim | Task | None, now: int) -> None:
        store, body = self._store, report.body
        match report.kind, subject:
            case ReportKind.TAKEN, Claim() as run:
                store.events.add(
                    body["at"], "run.taken", run.job_id, run.job, run.id, node=body["node"]
                )
            case ReportKind.RUN_ENDED, Claim() as run:
                outcome = decode_outcome(body)
                if outcome.status == Status.CANCELLED:  # A worker is not told who asked, or why.
                    outcome = outcome._replace(cause=run.stop_cause or outcome.cause)
                finish(store, run, outcome, now)
            case ReportKind.NEVER_STARTED, Claim() as run:
                requeue(store, run, NEVER_STARTED, now)
            case ReportKind.TASK_ENDED, Task() as task:
                end_task(self._space, task, body and TaskFailure(*body), now)
            case ReportKind.NOTE, _:
                record_note(store, body["run"], body["note"], body["text"], now)
            case ReportKind.NODE_EVENT, _:
                store.events.add(body["at"], body["kind"], reason=body["reason"])

    def forward_stops(self) -> None:
        self._cluster.abort_unwanted()
