"""Installations with many jobs, and a long history."""

import time

from bench.stage import Cronwise


def with_idle_jobs(stage, count):
    """With thousands of different schedules, none of which is due for months."""
    month = (time.gmtime().tm_mon + 5) % 12 + 1
    cronwise = stage.place(Cronwise)
    jobs = [
        {"cron": f"{n % 60} {n // 60 % 24} {n // 1440 % 9 + 1} {month} *"} for n in range(count)
    ]
    cronwise.apply(jobs, command="echo output")
    return cronwise


def invent_history(cronwise, each, days_old=0):
    """Copy one real run, by SQL, until every job has so many. A million would take an hour."""
    cronwise("run", "job-0", "--wait")
    own = ("id", "job_id", "revision", "slot", "finished_at", "log_size")
    columns = [row[1] for row in cronwise.sql("PRAGMA table_info(runs)") if row[1] not in own]
    for number in range(1, each + 1):
        cronwise.sql(
            f"INSERT INTO runs (job_id, revision, slot, finished_at, {', '.join(columns)})"
            " SELECT jobs.id, jobs.revision, slot - ?, finished_at - ?,"
            f" {', '.join(f'runs.{name}' for name in columns)} FROM runs, jobs WHERE runs.id = 1",
            number,
            days_old * 86_400_000,
        )
