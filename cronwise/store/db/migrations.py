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
    """
    ALTER TABLE runs ADD COLUMN due_at INTEGER;
    ALTER TABLE runs ADD COLUMN ready_at INTEGER;
    ALTER TABLE runs ADD COLUMN place INTEGER;  -- Of a retry, in its job's line. Else, its id is.
    ALTER TABLE runs ADD COLUMN waits_for TEXT;
    ALTER TABLE runs ADD COLUMN waiting_since INTEGER;  -- For its condition.
    ALTER TABLE runs ADD COLUMN look_at INTEGER;  -- When to see whether the wait is over.
    ALTER TABLE runs ADD COLUMN unresolved TEXT;
    ALTER TABLE runs ADD COLUMN by_hand INTEGER;
    ALTER TABLE runs ADD COLUMN duration INTEGER;
    ALTER TABLE runs ADD COLUMN cpu_time INTEGER;
    ALTER TABLE runs ADD COLUMN peak_memory INTEGER;
    ALTER TABLE runs ADD COLUMN trace TEXT;
    DROP INDEX runs_ready;
    CREATE INDEX runs_ready ON runs (takes_worker, aged_priority DESC, slot)
        WHERE status = 'queued' AND NOT held AND waits_for IS NULL;
    CREATE INDEX runs_waiting ON runs (look_at)
        WHERE status = 'queued' AND NOT held AND waits_for IS NOT NULL;
    CREATE INDEX runs_dead ON runs (job_id) WHERE unresolved = 'dead';

    -- A job has a row only while its latest run has failed.
    CREATE TABLE streaks (
        job_id INTEGER PRIMARY KEY,
        failures INTEGER NOT NULL,
        open_until INTEGER  -- Its circuit breaker.
    );

    CREATE TABLE errands (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        runner TEXT NOT NULL,
        run_id INTEGER,  -- Whose condition it tries,
        alert_id INTEGER  -- or which alert it delivers.
    );

    CREATE TABLE watches (
        job_id INTEGER PRIMARY KEY,
        succeeded_at INTEGER,
        troubled INTEGER NOT NULL DEFAULT 0,  -- An alert has said so, and no recovery has yet.
        overdue_at INTEGER
    );
    CREATE INDEX watches_by_deadline ON watches (overdue_at) WHERE overdue_at IS NOT NULL;

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        job_id INTEGER NOT NULL,
        channel TEXT NOT NULL,
        fingerprint INTEGER NOT NULL,  -- Of the URL or hook, which is not copied here.
        kind TEXT NOT NULL,
        facts TEXT NOT NULL,
        state TEXT NOT NULL,  -- pending, sending or sent
        due_at INTEGER NOT NULL,  -- Once sent, when it was.
        held INTEGER NOT NULL,  -- It was put off for being a repeat.
        tries INTEGER NOT NULL,
        error TEXT
    );
    CREATE INDEX outbox_by_target ON outbox (job_id, channel, fingerprint);
    CREATE INDEX outbox_by_time ON outbox (state, due_at);

    CREATE TABLE totals (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
    INSERT INTO meta SELECT 'observed', coalesce(max(id), 0) FROM events;
    """,
    """
    ALTER TABLE runs RENAME COLUMN place TO turn;  -- Among runs of one priority.
    ALTER TABLE runs ADD COLUMN lane TEXT;
    ALTER TABLE runs ADD COLUMN guest INTEGER;
    ALTER TABLE runs ADD COLUMN root INTEGER;
    ALTER TABLE runs ADD COLUMN root_priority INTEGER;
    ALTER TABLE runs ADD COLUMN awaits INTEGER;  -- A join's first upstream that has yet to end.
    ALTER TABLE runs ADD COLUMN inputs TEXT;
    ALTER TABLE runs ADD COLUMN outputs TEXT;
    UPDATE runs SET turn = slot, guest = 0, root_priority = priority,
        lane = CASE WHEN takes_worker THEN 'default' ELSE '!default' END,
        root = CASE WHEN trigger != 'manual' THEN job_id END
        WHERE finished_at IS NULL;
    DROP INDEX runs_ready;
    CREATE INDEX runs_ready ON runs (lane, aged_priority DESC, turn)
        WHERE status = 'queued' AND NOT held AND waits_for IS NULL;
    DROP INDEX runs_waiting;
    CREATE INDEX runs_waiting ON runs (look_at)
        WHERE waits_for IS NOT NULL AND finished_at IS NULL AND NOT held;
    CREATE INDEX runs_joining ON runs (origin, slot, aged_priority)
        WHERE waits_for = 'upstream' AND finished_at IS NULL;
    CREATE INDEX runs_in_flows ON runs (origin, slot)
        WHERE trigger != 'schedule' AND trigger != 'catch_up' AND finished_at IS NULL;
    CREATE INDEX runs_unresolved ON runs (slot) WHERE unresolved IS NOT NULL;

    -- What the jobs' current revisions name, so that it can be looked up from the other end.
    CREATE TABLE links (
        target TEXT NOT NULL,
        tie TEXT NOT NULL,
        job_id INTEGER NOT NULL,
        PRIMARY KEY (target, tie, job_id)
    ) WITHOUT ROWID;
    CREATE INDEX links_by_job ON links (job_id);

    CREATE TABLE resources (
        name TEXT PRIMARY KEY,
        capacity INTEGER NOT NULL,
        starts INTEGER,
        period INTEGER,
        full_at REAL NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE groups (
        name TEXT PRIMARY KEY,
        workers INTEGER,
        weight REAL NOT NULL
    ) WITHOUT ROWID;

    CREATE TABLE backfills (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        job_id INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        schedule TEXT NOT NULL,  -- As it was then.
        first INTEGER NOT NULL,
        last INTEGER NOT NULL,
        total INTEGER NOT NULL,
        parallel INTEGER NOT NULL,
        downstream INTEGER NOT NULL,
        state TEXT NOT NULL,
        cursor INTEGER NOT NULL,
        open_slots TEXT NOT NULL,
        others TEXT NOT NULL,
        succeeded INTEGER NOT NULL,
        failed INTEGER NOT NULL,
        skipped INTEGER NOT NULL,
        finished_at INTEGER
    );
    CREATE INDEX backfills_by_job ON backfills (job_id);
    """,
    """
    CREATE TABLE calendars (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        zone TEXT NOT NULL,
        due_at INTEGER,
        file_stamp TEXT,
        read_at INTEGER,
        error TEXT,
        windows TEXT,
        UNIQUE (source, zone)
    );
    ALTER TABLE jobs ADD COLUMN calendar_id INTEGER;
    CREATE INDEX jobs_by_calendar ON jobs (calendar_id) WHERE calendar_id IS NOT NULL;
    ALTER TABLE errands ADD COLUMN calendar_id INTEGER;

    CREATE TABLE reminders (job_id INTEGER PRIMARY KEY, due_at INTEGER, sent TEXT NOT NULL);
    CREATE INDEX reminders_by_time ON reminders (due_at) WHERE due_at IS NOT NULL;

    CREATE TABLE bookings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        resource TEXT NOT NULL,
        starts_at INTEGER NOT NULL,
        ends_at INTEGER NOT NULL,
        units INTEGER NOT NULL,
        booked_by TEXT NOT NULL,
        note TEXT
    );
    CREATE INDEX bookings_by_end ON bookings (ends_at);
    """,
    """
    CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        group_name TEXT,
        created_at INTEGER NOT NULL,
        digest TEXT NOT NULL UNIQUE
    );
    CREATE TABLE logins (
        digest TEXT PRIMARY KEY,
        token_id INTEGER NOT NULL,
        created_at INTEGER NOT NULL
    );
    CREATE TABLE answers (  -- To requests with an Idempotency-Key.
        token_id INTEGER NOT NULL,
        key TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        request TEXT NOT NULL,  -- Its digest.
        answer TEXT NOT NULL,
        PRIMARY KEY (token_id, key)
    );
    CREATE INDEX answers_by_age ON answers (created_at);
    """,
    """
    -- The columns `held` and `unresolved` are no longer used. SQLite before 3.35 cannot drop them.
    ALTER TABLE runs ADD COLUMN run_state TEXT NOT NULL DEFAULT 'finished';
    ALTER TABLE runs ADD COLUMN mail_error TEXT;
    ALTER TABLE runs RENAME COLUMN reason TO cause;
    ALTER TABLE runs RENAME COLUMN stop_reason TO stop_cause;
    UPDATE runs SET run_state = unresolved WHERE unresolved IN ('retrying', 'dead');
    UPDATE runs SET run_state = CASE
        WHEN status = 'running' AND waits_for = 'flow' THEN 'subflow'
        WHEN status = 'running' AND abandoned_at IS NOT NULL THEN 'orphaned'
        WHEN status = 'running' THEN 'running'
        WHEN waits_for = 'upstream' THEN 'joining'
        WHEN held THEN 'held'
        WHEN waits_for IS NULL THEN 'ready'
        WHEN look_at IS NULL THEN 'checking'
        ELSE 'waiting' END WHERE finished_at IS NULL;
    DROP INDEX runs_ready;
    CREATE INDEX runs_ready ON runs (lane, aged_priority DESC, turn) WHERE run_state = 'ready';
    CREATE INDEX runs_ready_for_resources
        ON runs (substr(lane, 1, instr(lane, ',')), aged_priority DESC, turn)
        WHERE run_state = 'ready' AND instr(lane, ',') > 0;
    DROP INDEX runs_waiting;
    CREATE INDEX runs_waiting ON runs (look_at) WHERE run_state IN ('waiting', 'subflow');
    DROP INDEX runs_joining;
    CREATE INDEX runs_joining ON runs (origin, slot, aged_priority) WHERE run_state = 'joining';
    DROP INDEX runs_dead;
    CREATE INDEX runs_dead ON runs (job_id) WHERE run_state = 'dead';
    DROP INDEX runs_unresolved;
    CREATE INDEX runs_unresolved ON runs (slot) WHERE run_state IN ('retrying', 'dead');

    INSERT INTO meta SELECT 'last_old_job', coalesce(max(id), 0) FROM jobs;
    INSERT INTO meta SELECT 'last_old_run', coalesce(max(id), 0) FROM runs;

    -- Logs are counted in whole blocks of 4 KiB.
    UPDATE meta SET value = (SELECT coalesce(sum((log_size + 4095) / 4096), 0) * 4096
        FROM runs WHERE log_size > 0) WHERE key = 'log_size';
    DROP TRIGGER log_resized;
    CREATE TRIGGER log_resized AFTER UPDATE OF log_size ON runs
    WHEN new.log_size != old.log_size BEGIN
        UPDATE meta SET value = value
            + ((new.log_size + 4095) / 4096 - (old.log_size + 4095) / 4096) * 4096
            WHERE key = 'log_size';
    END;
    DROP TRIGGER log_deleted;
    CREATE TRIGGER log_deleted AFTER DELETE ON runs WHEN old.log_size > 0 BEGIN
        UPDATE meta SET value = value - (old.log_size + 4095) / 4096 * 4096 WHERE key = 'log_size';
    END;

    ALTER TABLE revisions ADD COLUMN restores INTEGER;
    CREATE INDEX events_stalled ON events (run_id) WHERE kind = 'run.stalled';
    ALTER TABLE runs ADD COLUMN log_removal TEXT;
    ALTER TABLE runs ADD COLUMN variables TEXT;
    CREATE TABLE deferred_work (
        kind TEXT NOT NULL,
        subject INTEGER NOT NULL,
        mark INTEGER NOT NULL,
        detail TEXT NOT NULL,
        PRIMARY KEY (kind, subject)
    ) WITHOUT ROWID;
    """,
]
CAUSES_STEP = 7  # After this step's SQL, `reasons_to_causes.py` converts the rows.


def statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit the transaction around them."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if complete_statement(statement):
            yield statement
            statement = ""
