"""Copying results from the runners' journals to the database, whoever started those runners."""

import os
from contextlib import suppress
from typing import Protocol

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Claim, Outcome, Status
from cronwise.core.model.task import Task
from cronwise.core.time.durations import SECOND
from cronwise.engine.workspace import Workspace
from cronwise.host import processes
from cronwise.host.cgroups import Cgroup
from cronwise.host.scopes import Stopping
from cronwise.runner.journal import JOURNAL_SUFFIX, Ended, JournalReader
from cronwise.runner.link import tell_runner
from cronwise.runner.logs import last_written, stored_size
from cronwise.runner.orders import RUN_KEY_VARIABLE, Stop
from cronwise.store.values import encode_values

_GIVE_UP_AFTER_KILL = 5 * SECOND
# When a run is ended from outside cronwise, its exit code still decides its status.
_OUTSIDE_CAUSES: dict[str | None, CauseKind] = {
    Stopping.SHUTDOWN: CauseKind.SHUTDOWN,
    Stopping.LOGOUT: CauseKind.LOGOUT,
    "memory": CauseKind.OUT_OF_MEMORY,
}


class Ledger(Protocol):
    """Where a collector learns what its runners were given, and records how each ended.

    That is the store itself, except on a cluster's worker, which only sends reports.
    """

    def in_hand(self, as_of_transaction: bool) -> tuple[list[Claim], list[Task]]:
        """With `as_of_transaction`, the last answer will do if nothing has been written since."""

    def start(self, claim: Claim, at: int, has_ended: bool) -> Claim:
        """It was claimed ahead, and has started since. Returns it as it now is.

        With `has_ended`, `end_run` follows at once.
        """

    def end_run(self, claim: Claim, outcome: Outcome, now: int) -> None: ...

    def hand_back(self, claim: Claim, now: int) -> None:
        """Its runner never started it, and never will."""

    def orphan(self, claim: Claim, now: int) -> None:
        """Its runner has died, and its processes are being ended."""

    def end_task(self, task: Task, journal: JournalReader | None, now: int) -> None: ...

    def note(self, run_id: int, note: str, text: str, now: int) -> None:
        """A journal can be read more than once, so this must be safe to repeat."""

    def ask_to_stop(self, claims: list[Claim], cause: Cause) -> None: ...


class Workers(Protocol):
    """A cluster's workers, whose reports a collector reads as it does its own journals."""

    def have_reports(self) -> bool: ...

    def record_reports(self, now: int) -> None: ...

    def forward_stops(self) -> None: ...


class Collector:
    """Collects results in three steps: `read`, `record` in a transaction, and `committed`.

    Nothing is forgotten until the last step, so a failed transaction loses no result.
    """

    def __init__(self, space: Workspace, ledger: Ledger, workers: Workers | None = None) -> None:
        self._space, self.ledger, self._workers = space, ledger, workers
        self._told_to_stop: set[int] = set()
        self._recorded_notes: dict[JournalReader, int] = {}  # How many of each journal's.
        self.journals: dict[str, JournalReader] = {}
        self.claims: list[Claim] = []  # The runs still running at the last reload.
        self.tasks: list[Task] = []
        self.ends_recorded = 0  # By the last `record`.

    def discover(self) -> None:
        """Look for runners and claims that another process made."""
        for name in os.listdir(self._space.home.runners):
            if name.endswith(JOURNAL_SUFFIX):
                self.journal(name.removesuffix(JOURNAL_SUFFIX))
        self.reload()

    def reload(self, as_of_transaction: bool = False) -> None:
        self.claims, self.tasks = self.ledger.in_hand(as_of_transaction)

    def in_hand(self) -> list[Claim | Task]:
        return [*self.claims, *self.tasks]

    def journal(self, runner: str) -> JournalReader | None:
        if runner not in self.journals:
            with suppress(FileNotFoundError, PermissionError):
                self.journals[runner] = JournalReader(self._space.home.runners, runner)
                self.journals[runner].refresh()
        return self.journals.get(runner)

    def read(self) -> bool:
        """Read the journals, and return whether there is anything to record."""
        for journal in self.journals.values():
            journal.refresh()
        has_notes = any(journal.notes for journal in self.journals.values())
        if has_notes or any(map(self._needs_verdict, self.in_hand())):
            return True
        return self._workers is not None and self._workers.have_reports()

    def _needs_verdict(self, claim: Claim | Task) -> bool:
        journal = self.journal(claim.runner)
        if journal is None or not journal.alive or claim.id in journal.ended:
            return True
        if isinstance(claim, Claim) and claim.is_ahead:
            is_handed_back = (claim.id, claim.started_at) in journal.handed_back
            return is_handed_back or claim.id in journal.intents or not journal.accepting
        return not journal.accepting and claim.id not in journal.intents

    def record(self, now: int) -> None:
        self.reload(as_of_transaction=True)
        self.ends_recorded = 0
        for claim in filter(self._needs_verdict, self.claims):
            if claim.is_ahead:
                claim = self._note_if_started(claim)
            if self._needs_verdict(claim) and (outcome := self._verdict(claim, now)):
                self.ledger.end_run(claim, outcome, now)
                self.ends_recorded += 1
        for task in filter(self._needs_verdict, self.tasks):
            self.ledger.end_task(task, self.journal(task.runner), now)
        self._recorded_notes = {each: len(each.notes) for each in self.journals.values()}
        for journal in self._recorded_notes:
            for note in journal.notes:
                self.ledger.note(*note, now)
        if self._workers:
            self._workers.record_reports(now)

    def committed(self) -> None:
        """Forward stop requests, and discard the journal entries that the database now holds."""
        self.reload()
        to_stop = {claim.id: claim.runner for claim in self.claims if claim.stop_cause}
        to_stop |= {task.id: task.runner for task in self.tasks if task.is_unwanted}
        self._told_to_stop = {
            run
            for run, runner in to_stop.items()
            if run in self._told_to_stop or tell_runner(self._space.home, runner, Stop(run))
        }
        if self._workers:
            self._workers.forward_stops()
        while self._recorded_notes:
            journal, count = self._recorded_notes.popitem()
            del journal.notes[:count]
        in_hand = self.in_hand()
        running, in_use = {each.id for each in in_hand}, {each.runner for each in in_hand}
        for runner, journal in list(self.journals.items()):
            journal.forget_ended(keep=running)
            if not journal.alive and runner not in in_use and not journal.notes:
                journal.delete()
                self.journals.pop(runner).close()

    def settle(self) -> None:
        """Do all three steps, for a command. The database is written only if there are results."""
        self.discover()
        if self.read():
            with self._space.change() as now:
                self.record(now)
        self.committed()

    def close(self) -> None:
        while self.journals:
            self.journals.popitem()[1].close()

    def _note_if_started(self, claim: Claim) -> Claim:
        """Without its journal, or after a power cut, nobody can know, so it counts as started."""
        journal = self.journal(claim.runner)
        if journal and journal.this_boot and claim.id not in journal.intents:
            return claim
        spawned = journal.spawned.get(claim.id) if journal else None
        has_ended = journal is not None and claim.id in journal.ended
        return self.ledger.start(claim, spawned.at if spawned else claim.started_at, has_ended)

    def _verdict(self, claim: Claim, now: int) -> Outcome | None:
        journal = self.journal(claim.runner)
        if journal is None:
            return self._lost(claim, CauseKind.JOURNAL_GONE, now)
        if ended := journal.ended.get(claim.id):
            spawned, skew = journal.spawned.get(claim.id), self._space.store.skew
            ended = ended._replace(at=ended.at + skew) if skew else ended
            return _outcome(claim, ended, spawned.at + skew if spawned else None)
        if not journal.this_boot:
            return self._lost(claim, CauseKind.MACHINE_STOPPED, now)
        if claim.id not in journal.intents:
            self.ledger.hand_back(claim, now)
            return None
        if self._terminate_orphans(claim, journal, now):
            return None
        return self._lost(claim, CauseKind.RUNNER_DIED, now)

    def _terminate_orphans(self, claim: Claim, journal: JournalReader, now: int) -> bool:
        """End a lost run's processes, and return whether to keep waiting for them.

        The run counts as running until they have exited, so that no other run overlaps it.
        """
        intent, spawned = journal.intents[claim.id], journal.spawned.get(claim.id)
        if spawned:
            members = processes.session_members(spawned.pid, spawned.start_time)
        else:
            leader = processes.session_with_variable(RUN_KEY_VARIABLE, intent.key)
            members = processes.session_members(leader, None) if leader else []
        cgroup = Cgroup(path) if (path := journal.cgroups.get(claim.id)) else None
        members += cgroup.members() if cgroup else []
        if not members:
            return False
        if claim.abandoned_at is None:
            self.ledger.orphan(claim, now)
            processes.terminate(members)
            return True
        # A clock that was stepped back must not lengthen the wait.
        overdue = abs(now - claim.abandoned_at) - intent.kill_after
        if overdue < 0:
            return True
        processes.kill(members)
        if cgroup:
            cgroup.kill()
        return overdue < _GIVE_UP_AFTER_KILL

    def _lost(self, claim: Claim, kind: CauseKind, now: int) -> Outcome:
        """It counts as having ended at its last sign of life, which leaves out any downtime."""
        folder, journal = self._space.home.job_logs(claim.job_id), self.journal(claim.runner)
        seen = max(last_written(folder, claim.id), journal.last_sign_of_life() if journal else 0)
        end = (
            now
            if claim.abandoned_at
            else min(now, max(seen + self._space.store.skew, claim.started_at))
        )
        size = stored_size(folder, claim.id)
        return Outcome(
            Status.LOST, end, Cause(kind), claim.started_at, output_size=size, log_size=size
        )


def _outcome(claim: Claim, ended: Ended, started_at: int | None) -> Outcome:
    cause = Cause(CauseKind.ERROR, ended.error) if ended.error else None
    if ended.stopped == "timeout":
        kind = CauseKind.TIMEOUT_STARTING if ended.error else CauseKind.TIMEOUT
        status, cause = Status.TIMED_OUT, Cause(kind, ended.error)
    elif ended.stopped == "lease":
        status, cause = Status.LOST, Cause(CauseKind.LEASE_EXPIRED)
    elif kind_of_end := _OUTSIDE_CAUSES.get(ended.stopped):
        status = Status.SUCCEEDED if ended.exit_code == 0 else Status.FAILED
        cause = Cause(kind_of_end)
    elif ended.stopped:
        status, cause = Status.CANCELLED, claim.stop_cause
    else:
        status = Status.SUCCEEDED if ended.exit_code == 0 and not ended.error else Status.FAILED
    exits, sizes = (ended.exit_code, ended.signal), (ended.output_size, ended.log_size)
    usage = (ended.duration, ended.cpu_time, ended.peak_memory)
    return Outcome(
        status, ended.at, cause, started_at, *exits, *sizes, *usage, encode_values(ended.values)
    )
