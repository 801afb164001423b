-- The tables of ../../migrations.py, which explains them. A test keeps the two alike.
-- A released file is never edited: add another.

CREATE TABLE meta (
    key text PRIMARY KEY, value text NOT NULL
);

CREATE TABLE jobs (
    id bigserial PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE, state text NOT NULL,
    revision bigint NOT NULL, created_at bigint NOT NULL, seed bigint NOT NULL,
    anchor bigint NOT NULL, cursor bigint NOT NULL, due_at bigint, exhausted boolean NOT NULL,
    paused_until bigint, system_zone text, boot text, cursor_before_jump bigint,
    changed bigint NOT NULL, source text, applied text, applied_name text, pruned_from text,
    calendar_id bigint
);
CREATE INDEX jobs_by_change ON jobs (changed);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_source ON jobs (source) WHERE source IS NOT NULL;
CREATE INDEX jobs_by_calendar ON jobs (calendar_id) WHERE calendar_id IS NOT NULL;

CREATE TABLE revisions (
    id bigserial PRIMARY KEY, job_id bigint NOT NULL, created_at bigint NOT NULL,
    definition text NOT NULL
);
CREATE INDEX revisions_by_job ON revisions (job_id);

CREATE TABLE runs (
    id bigserial PRIMARY KEY, job_id bigint NOT NULL, revision bigint NOT NULL,
    origin text COLLATE "C" NOT NULL, slot bigint NOT NULL, attempt bigint NOT NULL DEFAULT 1,
    trigger text NOT NULL, status text NOT NULL, reason text, last_slot bigint NOT NULL,
    slots bigint NOT NULL DEFAULT 1, created_at bigint NOT NULL, started_at bigint,
    finished_at bigint, exit_code bigint, signal bigint, output_size bigint NOT NULL DEFAULT 0,
    log_size bigint NOT NULL DEFAULT 0, priority bigint, aged_priority bigint, at_once bigint,
    held boolean, takes_worker boolean, runner text, stop_reason text, abandoned_at bigint,
    due_at bigint, ready_at bigint, turn bigint, waits_for text, waiting_since bigint,
    look_at bigint, unresolved text, by_hand boolean, duration bigint, cpu_time bigint,
    peak_memory bigint, trace text, lane text COLLATE "C", guest boolean, root bigint,
    root_priority bigint, awaits bigint, inputs text, outputs text
);
CREATE UNIQUE INDEX runs_once ON runs (job_id, origin, slot, attempt);
CREATE INDEX runs_by_job ON runs (job_id, id);
CREATE INDEX runs_unfinished ON runs (job_id, id) WHERE finished_at IS NULL;
CREATE INDEX runs_running ON runs (runner) WHERE status = 'running';
CREATE INDEX runs_by_age ON runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_with_logs ON runs (id) WHERE log_size > 0;
CREATE INDEX runs_unusual ON runs (status, id)
    WHERE finished_at IS NOT NULL AND status != 'succeeded';
CREATE INDEX runs_dead ON runs (job_id, id) WHERE unresolved = 'dead';
CREATE INDEX runs_ready ON runs (lane, aged_priority DESC, turn, id)
    WHERE status = 'queued' AND NOT held AND waits_for IS NULL;
CREATE INDEX runs_waiting ON runs (look_at)
    WHERE waits_for IS NOT NULL AND finished_at IS NULL AND NOT held;
CREATE INDEX runs_joining ON runs (origin, slot, aged_priority)
    WHERE waits_for = 'upstream' AND finished_at IS NULL;
CREATE INDEX runs_in_flows ON runs (origin, slot)
    WHERE trigger != 'schedule' AND trigger != 'catch_up' AND finished_at IS NULL;
CREATE INDEX runs_unresolved ON runs (slot) WHERE unresolved IS NOT NULL;

CREATE TABLE events (
    id bigserial PRIMARY KEY, at bigint NOT NULL, kind text NOT NULL, job_id bigint, job text,
    run_id bigint, detail text NOT NULL
);
CREATE INDEX events_by_subject ON events (job_id, run_id, id);
CREATE INDEX events_by_age ON events (at) WHERE run_id IS NULL;

CREATE TABLE crontabs (
    owner text PRIMARY KEY, text bytea NOT NULL
);

CREATE TABLE streaks (
    job_id bigint PRIMARY KEY, failures bigint NOT NULL, open_until bigint
);

CREATE TABLE errands (
    id bigserial PRIMARY KEY, runner text NOT NULL, run_id bigint, alert_id bigint,
    calendar_id bigint
);

CREATE TABLE watches (
    job_id bigint PRIMARY KEY, succeeded_at bigint, troubled boolean NOT NULL DEFAULT FALSE,
    overdue_at bigint
);
CREATE INDEX watches_by_deadline ON watches (overdue_at) WHERE overdue_at IS NOT NULL;

CREATE TABLE outbox (
    id bigserial PRIMARY KEY, job_id bigint NOT NULL, channel text NOT NULL,
    fingerprint bigint NOT NULL, kind text NOT NULL, facts text NOT NULL, state text NOT NULL,
    due_at bigint NOT NULL, held boolean NOT NULL, tries bigint NOT NULL, error text
);
CREATE INDEX outbox_by_target ON outbox (job_id, channel, fingerprint);
CREATE INDEX outbox_by_time ON outbox (state, due_at);

CREATE TABLE totals (
    name text COLLATE "C" PRIMARY KEY, value bigint NOT NULL
);

CREATE TABLE links (
    target text COLLATE "C" NOT NULL, tie text NOT NULL, job_id bigint NOT NULL,
    PRIMARY KEY (target, tie, job_id)
);
CREATE INDEX links_by_job ON links (job_id);

CREATE TABLE resources (
    name text COLLATE "C" PRIMARY KEY, capacity bigint NOT NULL, starts bigint, period bigint,
    full_at float8 NOT NULL
);

CREATE TABLE groups (
    name text COLLATE "C" PRIMARY KEY, workers bigint, weight float8 NOT NULL
);

CREATE TABLE backfills (
    id bigserial PRIMARY KEY, job_id bigint NOT NULL, created_at bigint NOT NULL,
    schedule text NOT NULL, first bigint NOT NULL, last bigint NOT NULL, total bigint NOT NULL,
    parallel bigint NOT NULL, downstream boolean NOT NULL, state text NOT NULL,
    cursor bigint NOT NULL, open_slots text NOT NULL, others text NOT NULL,
    succeeded bigint NOT NULL, failed bigint NOT NULL, skipped bigint NOT NULL, finished_at bigint
);
CREATE INDEX backfills_by_job ON backfills (job_id);

CREATE TABLE calendars (
    id bigserial PRIMARY KEY, source text NOT NULL, zone text NOT NULL, due_at bigint,
    file_stamp text, read_at bigint, error text, windows text, UNIQUE (source, zone)
);

CREATE TABLE reminders (
    job_id bigint PRIMARY KEY, due_at bigint, sent text NOT NULL
);
CREATE INDEX reminders_by_time ON reminders (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE bookings (
    id bigserial PRIMARY KEY, resource text NOT NULL, starts_at bigint NOT NULL,
    ends_at bigint NOT NULL, units bigint NOT NULL, booked_by text NOT NULL, note text
);
CREATE INDEX bookings_by_end ON bookings (ends_at);

CREATE TABLE tokens (
    id bigserial PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE, role text NOT NULL,
    group_name text, created_at bigint NOT NULL, digest text NOT NULL UNIQUE
);

CREATE TABLE logins (
    digest text PRIMARY KEY, token_id bigint NOT NULL, created_at bigint NOT NULL
);

CREATE TABLE answers (
    token_id bigint NOT NULL, key text NOT NULL, created_at bigint NOT NULL, request text NOT NULL,
    answer text NOT NULL, PRIMARY KEY (token_id, key)
);
CREATE INDEX answers_by_age ON answers (created_at);

INSERT INTO meta VALUES
    ('instance', left(md5(random()::text), 12)), ('changes', 0), ('log_size', 0), ('observed', 0);

-- What only a cluster has.

CREATE TABLE nodes (
    key text PRIMARY KEY,  -- It begins the names of its runners.
    engine_id bigint NOT NULL,  -- In procrastinate_workers, which has its heartbeat.
    role text NOT NULL, host text NOT NULL, pid bigint NOT NULL, version text NOT NULL,
    started_at bigint NOT NULL, lease bigint NOT NULL, queues text[] NOT NULL,
    workers bigint NOT NULL, is_draining boolean NOT NULL
);

CREATE TABLE logs (
    run_id bigint REFERENCES runs ON DELETE CASCADE,
    start bigint,  -- Where it lies in the output.
    data bytea NOT NULL,
    PRIMARY KEY (run_id, start)
);

CREATE FUNCTION log_resized() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE meta SET value = value::bigint + coalesce(new.log_size, 0) - old.log_size
        WHERE key = 'log_size';
    IF new.log_size = 0 THEN
        DELETE FROM logs WHERE run_id = old.id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER log_resized AFTER UPDATE OF log_size ON runs
    FOR EACH ROW WHEN (new.log_size != old.log_size) EXECUTE FUNCTION log_resized();
CREATE TRIGGER log_deleted AFTER DELETE ON runs
    FOR EACH ROW WHEN (old.log_size > 0) EXECUTE FUNCTION log_resized();

CREATE FUNCTION stop_asked() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    NOTIFY cronwise_stop;
    RETURN NULL;
END $$;
CREATE TRIGGER stop_asked AFTER UPDATE OF stop_reason ON runs
    FOR EACH ROW EXECUTE FUNCTION stop_asked();

-- SQLite's functions that the store's SQL uses.

CREATE FUNCTION min(bigint, bigint) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN $1 < $2 THEN $1 WHEN $1 >= $2 THEN $2 END;
CREATE FUNCTION max(bigint, bigint) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN $1 > $2 THEN $1 WHEN $1 <= $2 THEN $2 END;
CREATE FUNCTION instr(text, text) RETURNS integer IMMUTABLE RETURN strpos($1, $2);
CREATE FUNCTION typeof(bigint) RETURNS text IMMUTABLE
    RETURN CASE WHEN $1 IS NULL THEN 'null' ELSE 'integer' END;
CREATE FUNCTION typeof(float8) RETURNS text IMMUTABLE
    RETURN CASE WHEN $1 IS NULL THEN 'null' ELSE 'real' END;
