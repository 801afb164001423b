"""What a worker holds, and the reports in which it says how each order ended.

A worker decides nothing, and writes only its own rows, each in a statement of its own. So it never
holds a lock while it might be frozen or cut off.
"""

import json

from cronwise.background.tasks import task_failure
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.nodes import Node
from cronwise.core.model.run import Claim, Outcome, Status
from cronwise.core.model.task import Task
from cronwise.engine.orders import for_this_worker
from cronwise.engine.workspace import Workspace
from cronwise.runner.journal import JournalReader
from cronwise.runner.orders import Start
from cronwise.store.postgres.reports import Report, ReportKind, encode_outcome

# A daemon replaces this with the cause that it has, if the abort was its own.
_ABORTED = Cause(CauseKind.KILLED, "Procrastinate")


class WorkerLedger:
    def __init__(self, space: Workspace) -> None:
        assert space.store.cluster
        self._space, self._cluster = space, space.store.cluster
        self.held: dict[int, Claim | Task] = {}  # By the id of its Procrastinate job.
        self._reports: list[Report] = []
        self._endings: dict[int, Status] = {}

    def load(self) -> None:
        """Find the orders of an earlier start, or of a `take` whose answer was lost."""
        self.held = self._cluster.orders.held_by(self._space.home.node) | self.held

    def take(self, jobs: set[int], node: Node, engine_id: int, runner: str) -> list[Start]:
        """Take the orders that nobody else has. Only those that it returns may be started."""
        report = json.dumps({"node": node.name, "at": self._space.clock()})
        taken = self._cluster.orders.take(list(jobs), runner, engine_id, report)
        self.held |= {job: each.subject for job, each in taken.items()}
        return [
            for_this_worker(
                self._space, runner, each.job_id if isinstance(each, Claim) else 0, body
            )
            for each, body in taken.values()
        ]

    def send(self) -> dict[int, Status]:
        """Send what the collector has recorded. If that fails, it will record the same again."""
        reports, endings, self._reports, self._endings = self._reports, self._endings, [], {}
        if reports:
            self._cluster.reports.send(reports)
        for job in endings:
            del self.held[job]
        return endings

    def abort(self, jobs: set[int]) -> None:
        for job in jobs & self.held.keys():
            self._stop(job, _ABORTED)

    def _stop(self, job: int, cause: Cause) -> None:
        if isinstance(each := self.held[job], Claim):
            self.held[job] = each._replace(stop_cause=each.stop_cause or cause)
        else:
            self.held[job] = each._replace(is_unwanted=True)

    def _job_of(self, subject: Claim | Task) -> int:
        """A run that was handed back may be here again, with another runner."""
        key = subject.id, subject.runner
        return next(job for job, each in self.held.items() if (each.id, each.runner) == key)

    def _end(self, subject: Claim | Task, status: Status, kind: ReportKind, body: object) -> None:
        self._endings[job := self._job_of(subject)] = status
        self._reports.append(Report(job, kind, body))

    # The rest is the collector's `Ledger`.

    def in_hand(self, as_of_transaction: bool) -> tuple[list[Claim], list[Task]]:
        held = self.held.values()
        return [e for e in held if isinstance(e, Claim)], [e for e in held if isinstance(e, Task)]

    def start(self, claim: Claim, at: int, has_ended: bool) -> Claim:
        return claim  # A cluster claims nothing ahead.

    def end_run(self, claim: Claim, outcome: Outcome, now: int) -> None:
        self._end(claim, outcome.status, ReportKind.RUN_ENDED, encode_outcome(outcome))

    def hand_back(self, claim: Claim, now: int) -> None:
        self._end(claim, Status.CANCELLED, ReportKind.NEVER_STARTED, None)

    def orphan(self, claim: Claim, now: int) -> None:
        self.held[self._job_of(claim)] = claim._replace(abandoned_at=now)

    def end_task(self, task: Task, journal: JournalReader | None, now: int) -> None:
        failure = task_failure(self._space, task.id, journal)
        self._end(
            task, Status.FAILED if failure else Status.SUCCEEDED, ReportKind.TASK_ENDED, failure
        )

    def note(self, run_id: int, note: str, text: str, now: int) -> None:
        body = {"run": run_id, "note": note, "text": text}
        self._reports.append(Report(None, ReportKind.NOTE, body))

    def ask_to_stop(self, claims: list[Claim], cause: Cause) -> None:
        for job, each in self.held.items():
            if each in claims:
                self._stop(job, cause)
