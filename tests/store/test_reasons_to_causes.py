"""The sentences of the last release, including those that a test cannot easily make it write."""

import json
import sqlite3
from contextlib import closing

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.store.db.migrations import APPLICATION_ID, MIGRATIONS
from cronwise.store.db.sqlite import Sqlite
from cronwise.store.store import Store

K = CauseKind
FIRST = {"job_id": 1, "job": "first"}
RELEASED = {
    "late, and the catch-up policy is skip": Cause(K.CATCH_UP_SKIPS),
    "late, and only the latest slot is caught up": Cause(K.CATCH_UP_LATEST_ONLY),
    "late, and past the catch-up limit of 100": Cause(K.CATCH_UP_LIMIT, number=100),
    "late by more than the catch-up window of 1h30m": Cause(K.CATCH_UP_WINDOW, number=5_400_000),
    "the system's zone changed": Cause(K.ZONE_CHANGED),
    "the job was paused before it could run": Cause(K.PAUSED_FIRST),
    "the job was resumed before it could run": Cause(K.RESUMED_FIRST),
    "the job was cancelled before it could run": Cause(K.CANCELLED_FIRST),
    "the schedule was changed before it could run": Cause(K.RESCHEDULED_FIRST),
    "the job was paused": Cause(K.PAUSED),
    "the job was cancelled": Cause(K.CANCELLED),
    "its --avoid calendar has 'Ann's party'": Cause(K.AVOIDED, "Ann's party"),
    "its --avoid calendar has an event": Cause(K.AVOIDED),
    "its circuit breaker was open": Cause(K.BREAKER_OPEN),
    "the queue was full (max_queue_length)": Cause(K.QUEUE_FULL),
    "it was superseded by a newer run": Cause(K.SUPERSEDED),
    "the previous run was still running": Cause(K.PREVIOUS_RUNNING),
    "the previous run was still queued": Cause(K.PREVIOUS_QUEUED),
    "the job was at its limit of 8 at once (max-running)": Cause(K.MAX_RUNNING, number=8),
    "the job's queue was full at 1 (max-queued)": Cause(K.MAX_QUEUED, number=1),
    "too many runs were already waiting to catch up": Cause(K.CATCH_UP_BACKLOG),
    "--when did not succeed within 10m: exit 1, a: {b}": Cause(
        K.CONDITION_NOT_MET, "exit 1, a: {b}", 600_000
    ),
    "the job's definition cannot be read": Cause(K.UNREADABLE),
    "the database was restored from a backup, which cannot tell whether it ran": Cause(K.RESTORED),
    "upstream first timed out": Cause(K.UPSTREAM_ENDED, status="timed_out", **FIRST),
    "upstream first was skipped": Cause(K.UPSTREAM_ENDED, status="skipped", **FIRST),
    "upstream removed failed": Cause(K.UPSTREAM_ENDED, job="removed", status="failed"),
    "upstream first did not run": Cause(K.UPSTREAM_DID_NOT_RUN, **FIRST),
    "upstream first has no run for this slot": Cause(K.UPSTREAM_HAS_NO_RUN, **FIRST),
    "the job no longer follows another, or cannot be read": Cause(K.NO_LONGER_FOLLOWS),
    "the slot is not between the job's --start and --until": Cause(K.OUTSIDE_BOUNDS),
    "the values passed to it are over the limit of 256 KiB": Cause(K.INPUTS_TOO_LARGE, number=256),
    "its flow fails fast, and first was lost": Cause(K.FAIL_FAST, status="lost", **FIRST),
    "in its flow, run 7 of first failed": Cause(
        K.INNER_RUN_ENDED, run_id=7, status="failed", **FIRST
    ),
    "run 7 of first, which it is part of, was stopped": Cause(
        K.OUTER_RUN_STOPPED, run_id=7, **FIRST
    ),
    "the root of its flow is gone, or cannot be read": Cause(K.ROOT_GONE),
    "backfill 2 was cancelled by ann": Cause(K.BACKFILL_CANCELLED, "ann", 2),
    "it ran past its timeout": Cause(K.TIMEOUT),
    "killed by ann": Cause(K.KILLED, "ann"),
    "replaced by a newer run": Cause(K.REPLACED),
    "the worker was told to stop twice": Cause(K.STOPPED_TWICE, "worker"),
    "the container was stopping": Cause(K.CONTAINER_STOPPING),
    "its runner died while it ran": Cause(K.RUNNER_DIED),
    "its runner's journal is gone or unreadable": Cause(K.JOURNAL_GONE),
    "the machine or container stopped while it ran": Cause(K.MACHINE_STOPPED),
    "its worker lost touch with the database, so it was stopped": Cause(K.LEASE_EXPIRED),
    "worker box:12 was not heard from for 40s": Cause(K.NODE_SILENT, "worker box:12", 40_000),
    "cannot start /bin/x: No such file": Cause(K.ERROR, "cannot start /bin/x: No such file"),
}


def migrated(tmp_path, reasons, renames=(), created_at=0):
    """The runs and events of a database of schema 6 with these reasons, once it is opened."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as db, db:
        db.executescript("".join(MIGRATIONS[:6]))
        db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 6")
        db.executemany(
            "INSERT INTO jobs (name, state, revision, created_at, seed, anchor, cursor, exhausted,"
            " changed) VALUES (?, 'active', 1, ?, 0, 0, 0, 0, 1)",
            [["first", 0], ["second", created_at]],
        )
        event = "INSERT INTO events (at, kind, job_id, detail) VALUES (?, ?, ?, ?)"
        for at, reason in enumerate(reasons):
            db.execute(
                "INSERT INTO runs (job_id, revision, origin, slot, last_slot, trigger, status,"
                " created_at, finished_at, reason) VALUES (1, 1, 'schedule', ?1, ?1, 'schedule',"
                " 'skipped', ?1, ?1, ?2)",
                [at, reason],
            )
            db.execute(event, [at, "run.skipped", 1, json.dumps({"reason": reason})])
        for at, job_id, former in renames:
            db.execute(
                event, [at, "job.renamed", job_id, json.dumps({"reason": f"it was {former}"})]
            )
    with closing(Store(Sqlite(str(tmp_path / "old.db"), 1))) as store:
        return store.history.newest(1)[::-1], [each for _, each in store.events.after(0, 1000)]


def test_each_sentence_of_the_release_becomes_its_cause(tmp_path):
    runs, events = migrated(tmp_path, RELEASED)
    assert [run.cause for run in runs] == list(RELEASED.values())
    assert [event.cause for event in events] == list(RELEASED.values())


def test_a_name_means_the_job_that_had_it_at_the_time(tmp_path):
    reasons = ["upstream first failed"] * 3
    runs, _ = migrated(tmp_path, reasons, renames=[(1, 2, "first")])
    assert [(run.cause.job_id, run.cause.job) for run in runs] == [(2, "second")] * 2 + [
        (1, "first")
    ]


def test_mail_that_failed_is_kept_beside_the_cause(tmp_path):
    unmailed = "its output was not mailed: exit 75"
    reasons = [unmailed, f"it ran past its timeout; {unmailed}"]
    runs, _ = migrated(tmp_path, reasons)
    assert [(run.cause, run.mail_error) for run in runs] == [
        (None, "exit 75"),
        (Cause(K.TIMEOUT), "exit 75"),
    ]


def test_a_job_that_took_over_a_name_later_is_not_blamed(tmp_path):
    runs, _ = migrated(tmp_path, ["upstream second failed"] * 2, created_at=1)
    assert [run.cause.job_id for run in runs] == [None, 2]
