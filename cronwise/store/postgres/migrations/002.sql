-- Step 7 of ../../db/migrations.py.
ALTER TABLE runs ADD COLUMN run_state text NOT NULL DEFAULT 'finished';
ALTER TABLE runs ADD COLUMN mail_error text;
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
CREATE INDEX runs_ready ON runs (lane, aged_priority DESC, turn, id) WHERE run_state = 'ready';
CREATE INDEX runs_ready_for_resources
    ON runs (substr(lane, 1, instr(lane, ',')), aged_priority DESC, turn, id)
    WHERE run_state = 'ready' AND instr(lane, ',') > 0;
DROP INDEX runs_waiting;
CREATE INDEX runs_waiting ON runs (look_at) WHERE run_state IN ('waiting', 'subflow');
DROP INDEX runs_joining;
CREATE INDEX runs_joining ON runs (origin, slot, aged_priority) WHERE run_state = 'joining';
DROP INDEX runs_dead;
CREATE INDEX runs_dead ON runs (job_id, id) WHERE run_state = 'dead';
DROP INDEX runs_unresolved;
CREATE INDEX runs_unresolved ON runs (slot) WHERE run_state IN ('retrying', 'dead');

INSERT INTO meta SELECT 'last_old_job', coalesce(max(id), 0) FROM jobs;
INSERT INTO meta SELECT 'last_old_run', coalesce(max(id), 0) FROM runs;
-- When the lines of each chunk were printed.
ALTER TABLE logs ADD COLUMN times bytea NOT NULL DEFAULT '';

-- Logs are counted in whole blocks of 4 KiB.
UPDATE meta SET value = (SELECT coalesce(sum((log_size + 4095) / 4096), 0) * 4096
    FROM runs WHERE log_size > 0) WHERE key = 'log_size';
CREATE OR REPLACE FUNCTION log_resized() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE meta SET value = value::bigint
        + ((coalesce(new.log_size, 0) + 4095) / 4096 - (old.log_size + 4095) / 4096) * 4096
        WHERE key = 'log_size';
    IF new.log_size = 0 THEN
        DELETE FROM logs WHERE run_id = old.id;
    END IF;
    RETURN NULL;
END $$;

ALTER TABLE revisions ADD COLUMN restores bigint;
CREATE INDEX events_stalled ON events (run_id) WHERE kind = 'run.stalled';
ALTER TABLE runs ADD COLUMN log_removal text;
ALTER TABLE runs ADD COLUMN variables text;
-- What a node reports about itself, and the server's process for its connection.
ALTER TABLE nodes ADD COLUMN fault text, ADD COLUMN backend_pid integer;
CREATE TABLE deferred_work (
    kind text NOT NULL,
    subject bigint NOT NULL,
    mark bigint NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (kind, subject)
);
