"""Crashes in the middle of a burst, which is when runs are claimed ahead."""

import os
import signal
from contextlib import suppress
from itertools import accumulate
from random import Random

from support.waiting import wait_for

JOBS, WORKERS = 900, 3
MARKED = "echo + $CRONWISE_RUN_ID >>marks; echo - $CRONWISE_RUN_ID >>marks"


def test_no_run_starts_twice_or_is_forgotten_and_the_pool_holds(cronwise):
    tables = [
        f"[defaults]\nin = '1s'\ncommand = '{MARKED}'",
        *(f"[jobs.j{n}]" for n in range(JOBS)),
    ]
    (cronwise.folder / "jobs.toml").write_text("\n".join(tables))
    cronwise("apply", "jobs.toml")
    chance, hits = Random(1), 0

    def count(condition):
        return cronwise.sql(f"SELECT count(*) FROM runs WHERE {condition}")[0][0]

    def is_over():
        return count("finished_at IS NOT NULL") == JOBS

    for _ in range(6):
        daemon = cronwise.daemon("--workers", str(WORKERS))
        wait_for(lambda: count("run_state = 'ahead'") or is_over(), "a burst", deadline=120)
        hits += not is_over()
        for pid in chance.choice([[], cronwise.runners()]):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        daemon.stop(signal.SIGKILL)
    cronwise.daemon("--workers", str(WORKERS))
    wait_for(is_over, "every run to end", deadline=120)

    marks = [line.split() for line in cronwise.lines("marks")]
    started = [int(run) for sign, run in marks if sign == "+"]
    statuses = dict(cronwise.sql("SELECT id, status FROM runs"))
    lost = {run for run, status in statuses.items() if status == "lost"}
    assert hits and len(started) == len(set(started))
    assert len(lost) <= 6 * WORKERS and set(started) | lost == statuses.keys()
    assert {statuses[run] for run in statuses.keys() - lost} == {"succeeded"}
    changes = (1 if sign == "+" else -1 for sign, run in marks if int(run) not in lost)
    assert max(accumulate(changes)) <= WORKERS
