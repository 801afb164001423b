"""Recording in the store how the runs and tasks of this process's runners ended."""

from cronwise.background.tasks import end_task, task_failure
from cronwise.core.jobs.job import State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Claim, Outcome, Status
from cronwise.core.model.run_state import Transition
from cronwise.core.model.task import Task
from cronwise.engine.runs.transitions import add_start_event, finish
from cronwise.engine.workspace import Workspace
from cronwise.runner.journal import JournalReader, RunNote
from cronwise.store.store import Store

NEVER_STARTED = "its runner never started it"


class StoreLedger:
    def __init__(self, space: Workspace) -> None:
        self._space, self._store = space, space.store
        self._in_hand: tuple[list[Claim], list[Task]] = [], []
        self._loaded_stamp: object = None

    def in_hand(self, as_of_transaction: bool) -> tuple[list[Claim], list[Task]]:
        store, stamp, node = self._store, self._store.stamp, self._space.home.node
        if not as_of_transaction or stamp != self._loaded_stamp:
            claims = store.queue.claims(node) if self._space.deployment.is_local else []
            self._in_hand = claims, store.tasks.all(node)
            self._loaded_stamp = stamp
        return self._in_hand

    def start(self, claim: Claim, at: int, has_ended: bool) -> Claim:
        add_start_event(self._store, claim, at)
        if has_ended:  # One update of its row will do.
            return claim
        self._store.states.apply(Transition.START, claim.id, started_at=at)
        return claim._replace(is_ahead=False, started_at=at)

    def end_run(self, claim: Claim, outcome: Outcome, now: int) -> None:
        finish(self._store, claim, outcome, now)

    def hand_back(self, claim: Claim, now: int) -> None:
        requeue(self._store, claim, NEVER_STARTED, now)

    def orphan(self, claim: Claim, now: int) -> None:
        self._store.states.apply(Transition.ORPHAN, claim.id, abandoned_at=now)

    def end_task(self, task: Task, journal: JournalReader | None, now: int) -> None:
        end_task(self._space, task, task_failure(self._space, task.id, journal), now)

    def note(self, run_id: int, note: str, text: str, now: int) -> None:
        record_note(self._store, run_id, note, text, now)

    def ask_to_stop(self, claims: list[Claim], cause: Cause) -> None:
        with self._store.transaction():
            for claim in claims:
                self._store.states.ask_to_stop(claim.id, cause)


def record_note(store: Store, run_id: int, note: str, text: str, now: int) -> None:
    """It is safe to repeat."""
    run, kind, reason = store.history.get(run_id), f"run.{note}", text or None
    if run is None:
        return
    if not any(
        (e.kind, e.reason) == (kind, reason) for e in store.events.about(run.job_id, run.id)
    ):
        store.events.add(now, kind, run.job_id, run.job, run.id, reason=reason)
        if note == RunNote.NOT_MAILED:
            store.history.set_mail_error(run.id, text)


def requeue(store: Store, claim: Claim, reason: str, now: int) -> None:
    """Queue a run that never started as the same attempt, or cancel it if it is not wanted."""
    job = store.jobs.get(claim.job_id)
    if claim.stop_cause or job is None or job.state == State.CANCELLED:
        cause = claim.stop_cause or Cause(CauseKind.CANCELLED)
        finish(store, claim, Outcome(Status.CANCELLED, now, cause), now)
    elif claim.is_ahead and job.state == State.PAUSED:  # The pause would have dropped it.
        finish(store, claim, Outcome(Status.SKIPPED, now, Cause(CauseKind.PAUSED)), now)
    else:
        store.queue.unclaim(claim.id)
        if not claim.is_ahead:  # Otherwise no event has said that it started.
            store.events.add(now, "run.requeued", claim.job_id, claim.job, claim.id, reason=reason)
