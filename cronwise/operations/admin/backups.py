"""Copying the database while it is in use, and putting a copy back."""

import os
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from cronwise.alerts.rules import restart_overdue_timer
from cronwise.core.errors import BadInput, BrokenJob, CronwiseError
from cronwise.core.jobs.backfill import Progress
from cronwise.core.jobs.job import LIVE
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import LogRemoval, Outcome, Status
from cronwise.core.model.run_state import UNRESOLVED_STATES, Transition
from cronwise.core.text import printable
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.engine.flows.graph import Flow, FlowContext
from cronwise.engine.flows.joins import leave_out
from cronwise.engine.runs.unrun_slots import account_as_not_run
from cronwise.engine.workspace import Workspace
from cronwise.host.config import Config
from cronwise.host.daemon_lock import DaemonLock, daemon_info
from cronwise.host.home import DATABASE_VARIABLE, Home
from cronwise.host.open_files import is_locked
from cronwise.host.processes import boot_identity
from cronwise.host.root_access import as_named_by_caller
from cronwise.runner.journal import JOURNAL_SUFFIX
from cronwise.runner.log_times import times_path
from cronwise.runner.logs import pieces
from cronwise.store.db.sqlite import Sqlite, instance_of_backup, is_our_database
from cronwise.store.pruning import Prunable
from cronwise.store.store import Store

_RESTORED = Cause(CauseKind.RESTORED)

_SIDE_FILES = ("", "-wal", "-shm")


class Restored(NamedTuple):
    jobs: int
    kept: str | None  # The folder that holds what was replaced.


class _Replaced(NamedTuple):
    """What a restore carries over from the database that it replaces."""

    instance: str
    last_ids: dict[str, int]
    cursors: dict[int, int]
    tokens: list[str]


def back_up(space: Workspace, path: str) -> None:
    """Write a backup atomically. It may replace a backup of this database, but no other file."""
    with as_named_by_caller(path):
        _write_backup(space, os.path.realpath(path))


def _write_backup(space: Workspace, path: str) -> None:
    if os.path.exists(path) and not _may_replace(space, path):
        raise BadInput(
            f"{printable(path)} exists, and is not a backup of this database.", "Name another file."
        )
    try:
        descriptor, draft = tempfile.mkstemp(prefix=".cronwise-", dir=os.path.dirname(path))
    except OSError as error:
        folder = printable(os.path.dirname(path))
        raise BadInput(
            f"cannot write in {folder}: {error.strerror}.", "Create or fix it."
        ) from error
    try:
        space.store.backup.write(draft)
        os.fsync(descriptor)
        os.replace(draft, path)
        _sync_folder(path)
    finally:
        os.close(descriptor)
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _may_replace(space: Workspace, path: str) -> bool:
    if not os.path.isfile(path) or path.startswith(os.path.realpath(space.home.database)):
        return False
    return not os.path.getsize(path) or instance_of_backup(path) == space.store.instance


def restore(home: Home, config: Config, path: str) -> Restored:
    """Restore a backup. The current database may be broken, as that is the usual reason."""
    if home.url:
        raise BadInput(
            "a cluster is not restored in place.",
            f"Restore without {DATABASE_VARIABLE}, "
            "and then `cronwise transfer` that into an empty database.",
        )
    with as_named_by_caller(path):
        _require_backup(home, path)
    home.create()
    if daemon := daemon_info(home):
        raise CronwiseError(f"a daemon is running (pid {daemon['pid']}).", "Stop it first.")
    with closing(DaemonLock(home)), tempfile.TemporaryDirectory(dir=home.data) as scratch:
        _refuse_live_runners(home)
        draft = os.path.join(scratch, os.path.basename(home.database))
        _copy_in(path, draft)
        with suppress(FileNotFoundError):
            _copy_in(f"{path}-wal", f"{draft}-wal")
        replaced = _read_replaced(home)
        try:
            with closing(Store(Sqlite(draft, 0))) as store:
                store.check_integrity(os.path.getsize(draft))
                logs = _make_current(Workspace(home, config, store), replaced, path)
                jobs = store.jobs.count_live()
                store.free_space.convert()  # No job waits for this copy yet.
        except CronwiseError as error:
            raise BadInput(
                error.message.replace(printable(draft), printable(path)), "Nothing was changed."
            ) from error
        return Restored(jobs, _swap(home, draft, logs))


def _copy_in(path: str, draft: str) -> None:
    with ExitStack() as files:
        with as_named_by_caller(path):
            source = files.enter_context(open(path, "rb"))
        shutil.copyfileobj(source, files.enter_context(open(draft, "wb")))
    os.chmod(draft, 0o600)


def _require_backup(home: Home, path: str) -> None:
    try:
        if (not os.path.isfile(path) and os.stat(path)) or not is_our_database(path):
            raise BadInput(f"{printable(path)} is not a backup made by `cronwise backup`.")
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error
    if os.path.exists(home.database) and os.path.samefile(path, home.database):
        raise BadInput(f"{printable(path)} is the database in use, not a backup.")


def _refuse_live_runners(home: Home) -> None:
    for name in os.listdir(home.runners):
        if name.endswith(JOURNAL_SUFFIX):
            with open(os.path.join(home.runners, name), "rb") as journal:
                if is_locked(journal.fileno()):
                    raise CronwiseError(
                        "a runner still has jobs running.",
                        "Wait for them, or `cronwise kill` them.",
                    )


def _read_replaced(home: Home) -> _Replaced | None:
    if os.path.exists(home.database):
        with suppress(CronwiseError), closing(Store(Sqlite(home.database, 1))) as store:
            copies, tokens = store.backup, store.tokens.digests()
            return _Replaced(store.instance, copies.last_ids(), copies.cursors(), tokens)
    return None


def _make_current(space: Workspace, replaced: _Replaced | None, path: str) -> list[str]:
    """Account for the time since the backup. Returns the logs that still have their run."""
    store = space.store
    is_same = replaced is None or replaced.instance == store.instance
    with store.transaction():
        now, cursors = space.clock(), replaced.cursors if replaced and is_same else {}
        origin = store.schedule_origin(now)
        store.backup.use_ids_after(replaced.last_ids if replaced else {})
        store.backup.drop_tasks_and_outbox()
        store.tokens.keep_only(replaced.tokens if replaced else [])  # Others may have been revoked.
        context = FlowContext(store, space.config, now)
        for run in store.history.unfinished(-1):
            for job in context.members(run.job) if run.root else []:
                if not store.history.last_attempts(job.id, run.origin, run.slot):
                    leave_out(context, job, Flow.of(run), Status.SKIPPED, _RESTORED)
            # Not through `finish`, which would retry it.
            status = Status.LOST if run.status == Status.RUNNING else Status.SKIPPED
            store.states.finish(run, Outcome(status, now, _RESTORED, run.started_at))
            for attempt in store.history.attempts(run):
                if attempt.state in UNRESOLVED_STATES:
                    store.states.apply(Transition.RESOLVE, attempt.id)
        for job in store.jobs.all(ended_too=True):
            with suppress(BrokenJob):
                up_to = max(now, min(cursors.get(job.id, 0), now + BIG_JUMP))
                if job.state in LIVE:
                    account_as_not_run(store, job, up_to, Status.SKIPPED, _RESTORED, origin, now)
                    job.boot = job.boot and boot_identity()
                    job.plan()
                    store.jobs.save(job)
        for backfill in store.backfills.newest(None):
            if backfill.finished_at is None:
                backfill.state, backfill.finished_at = Progress.CANCELLED, now
                backfill.open_slots = []
                store.backfills.save(backfill)
        store.follow_up()  # Now, so that its events raise no alerts either.
        store.events.add(now, "database.restored", by=space.actor, reason=printable(path))
        store.events.mark_observed(store.events.latest_id())
        for job in filter(None, map(store.jobs.get, store.alert_states.expecting_after(0))):
            restart_overdue_timer(space, job, now, now)
        return _surviving_logs(space, is_same)


def _surviving_logs(space: Workspace, is_same: bool) -> list[str]:
    by_job, surviving = defaultdict(list), []
    for job_id, run_id in space.store.backup.runs_with_logs():
        by_job[job_id].append(run_id)
    for job_id, run_ids in by_job.items():
        paths = [path for _, path in pieces(space.home.job_logs(job_id), run_ids)] * is_same
        found = {int(os.path.basename(path).partition(".")[0]) for path in paths}
        missing = [Prunable(job_id, run, 0) for run in {*run_ids} - found]
        space.store.pruning.forget_logs(missing, LogRemoval.RESTORED)
        surviving += [*paths, *map(times_path, paths)]
    return surviving


def _swap(home: Home, draft: str, logs: list[str]) -> str | None:
    """Put the restored database in place, and move the old one aside.

    Logs of runs that are not in the backup are moved too, since nothing would ever prune them.
    """
    wanted = set(logs)
    strays = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(home.logs)
        for name in names
        if os.path.join(folder, name) not in wanted
    ]
    files = [home.database + each for each in _SIDE_FILES if os.path.exists(home.database + each)]
    kept = None
    if files or strays:
        kept = tempfile.mkdtemp(prefix=time.strftime("replaced-%Y%m%d-%H%M%S-"), dir=home.data)
        for path in strays:
            target = os.path.join(kept, "logs", os.path.relpath(path, home.logs))
            os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
            shutil.move(path, target)
        for path in files:
            shutil.move(path, kept)
    os.replace(draft, home.database)
    _sync_folder(home.database)
    return kept


def _sync_folder(path: str) -> None:
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    with suppress(OSError):  # Some network file systems cannot sync a folder.
        os.fsync(descriptor)
    os.close(descriptor)
