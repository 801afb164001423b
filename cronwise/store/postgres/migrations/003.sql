-- Workers no longer write to runs, tasks or events. They take orders, and send reports.

CREATE TABLE orders (
    id bigint PRIMARY KEY,  -- That of its Procrastinate job.
    number bigint NOT NULL UNIQUE,  -- A run's id, or a task's with a minus sign.
    queue text NOT NULL,
    body text NOT NULL,  -- What the runner is told.
    runner text,  -- Set once, by the worker that takes it.
    is_aborted boolean NOT NULL DEFAULT false
);

CREATE TABLE reports (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    order_id bigint,
    kind text NOT NULL,
    body text NOT NULL
);

-- Both are queues, whose few rows change all the time.
ALTER TABLE orders SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE reports SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

INSERT INTO orders
SELECT DISTINCT ON (number) job.id, number, rtrim(queue_name, '!'), args->>'order',
    nullif(runner, '+')
FROM procrastinate_jobs job
JOIN (
    SELECT id AS number, runner FROM runs WHERE run_state IN ('running', 'orphaned')
    UNION ALL SELECT -id, runner FROM errands
) held ON number = (args->'number')::bigint
WHERE status IN ('todo', 'doing')
ORDER BY number, job.id DESC;
UPDATE runs SET runner = '+' WHERE id IN (SELECT number FROM orders);
UPDATE errands SET runner = '+' WHERE -id IN (SELECT number FROM orders);

-- Runs are stopped with Procrastinate's abort.
DROP FUNCTION stop_asked CASCADE;

-- The newest of Procrastinate's migrations that the node's copy of the library has.
ALTER TABLE nodes ADD COLUMN engine_step text NOT NULL DEFAULT '';
