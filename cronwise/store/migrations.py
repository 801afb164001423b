"""The schema, as numbered steps. A released step is never edited: add another."""

from collections.abc import Iterator
from sqlite3 import complete_statement

APPLICATION_ID = 0x63726F6E  # "cron"

MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
    INSERT INTO meta VALUES
        ('instance', lower(hex(randomblob(6)))),
        ('changes', 0),
        ('log_size', 0);

    CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        state TEXT NOT NULL,
        revision INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        anchor INTEGER NOT NULL,
        cursor INTEGER NOT NULL,
        due_at INTEGER,
        exhausted INTEGER NOT NULL,
        paused_until INTEGER,
        system_zone TEXT,
        boot TEXT,
        cursor_before_jump INTEGER,
        changed INTEGER NOT NULL  -- The value of meta.changes when a command last touched it.
    );
    CREATE INDEX jobs_by_change ON jobs (changed);
    CREATE INDEX jobs_by_state ON jobs (state);

    CREATE TABLE revisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        job_id INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        definition TEXT NOT NULL
    );
    CREATE INDEX revisions_by_job ON revisions (job_id);

    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        job_id INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        origin TEXT NOT NULL,
        slot INTEGER NOT NULL,
        attempt INTEGER NOT NULL DEFAULT 1,
        trigger TEXT NOT NULL,
        status TEXT NOT NULL,
        reason TEXT,
        last_slot INTEGER NOT NULL,
        slots INTEGER NOT NULL DEFAULT 1,
        created_at INTEGER NOT NULL,
        started_at INTEGER,
        finished_at INTEGER,
        exit_code INTEGER,
        signal INTEGER,
        output_size INTEGER NOT NULL DEFAULT 0,
        log_size INTEGER NOT NULL DEFAULT 0,
        priority INTEGER,  -- The job's.
        aged_priority INTEGER,  -- Raised by waiting.
        at_once INTEGER,
        held INTEGER,  -- It waits for earlier runs of its job, not for a worker.
        takes_worker INTEGER,
        runner TEXT,
        stop_reason TEXT,
        abandoned_at INTEGER
    );
    CREATE UNIQUE INDEX runs_once ON runs (job_id, origin, slot, attempt);
    CREATE INDEX runs_by_job ON runs (job_id);
    CREATE INDEX runs_unfinished ON runs (job_id) WHERE finished_at IS NULL;
    CREATE INDEX runs_ready ON runs (takes_worker, aged_priority DESC, slot)
        WHERE status = 'queued' AND NOT held;
    CREATE INDEX runs_running ON runs (runner) WHERE status = 'running';
    CREATE INDEX runs_by_age ON runs (finished_at) WHERE finished_at IS NOT NULL;
    CREATE INDEX runs_with_logs ON runs (id) WHERE log_size > 0;
    CREATE INDEX runs_unusual ON runs (status)
        WHERE finished_at IS NOT NULL AND status != 'succeeded';

    CREATE TRIGGER log_resized AFTER UPDATE OF log_size ON runs
    WHEN new.log_size != old.log_size BEGIN
        UPDATE meta SET value = value + new.log_size - old.log_size WHERE key = 'log_size';
    END;
    CREATE TRIGGER log_deleted AFTER DELETE ON runs WHEN old.log_size > 0 BEGIN
        UPDATE meta SET value = value - old.log_size WHERE key = 'log_size';
    END;

    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL,
        kind TEXT NOT NULL,
        job_id INTEGER,
        job TEXT,
        run_id INTEGER,
        detail TEXT NOT NULL
    );
    CREATE INDEX events_by_subject ON events (job_id, run_id);
    CREATE INDEX events_by_age ON events (at) WHERE run_id IS NULL;
    """,
    """
    ALTER TABLE jobs ADD COLUMN source TEXT;
    ALTER TABLE jobs ADD COLUMN applied TEXT;
    ALTER TABLE jobs ADD COLUMN applied_name TEXT;
    ALTER TABLE jobs ADD COLUMN pruned_from TEXT;
    CREATE INDEX jobs_by_source ON jobs (source) WHERE source IS NOT NULL;

    CREATE TABLE crontabs (owner TEXT PRIMARY KEY, text BLOB NOT NULL);
    """,
]


def statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit the transaction around them."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if complete_statement(statement):
            yield statement
            statement = ""
