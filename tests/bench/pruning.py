"""A job due each second, while a million old runs are deleted."""

import os
import time

from bench.figures import Figure, percentile, ratio
from bench.lateness import MOST_DELAY, lateness
from bench.population import invent_history, with_idle_jobs
from bench.stage import JOB, iso, sleep_until
from support.waiting import wait_for


def measure(stage, rounds):
    cronwise = with_idle_jobs(stage, 5000)
    invent_history(cronwise, each=199, days_old=100)
    os.sync()
    first = int(time.time()) + 2
    cronwise("add", "tick", "--every", "1s", "--start", iso(first), JOB)
    cronwise.serve()

    def rows_of_last_job():
        time.sleep(1)
        return cronwise.sql("SELECT count(*) FROM runs WHERE job_id = 5000")[0][0]

    assert rows_of_last_job() > 100
    wait_for(lambda: rows_of_last_job() == 1, "the old runs to go", deadline=1800)
    count = len(cronwise.stamps())
    sleep_until(first + 2 * count)
    delays = lateness(cronwise.stamps(), first)
    yield Figure("until they were gone", count, "s")
    for percent in (50, 99):
        during, after = (percentile(part, percent) for part in (delays[:count], delays[count:]))
        yield Figure(f"lateness meanwhile, p{percent}", during, "ms")
        yield ratio("as long a time afterwards", during, after, most=MOST_DELAY[percent])
