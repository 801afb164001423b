"""APScheduler as a daemon: its SQLite store, a pool of threads, and no misfire limit."""

import json
import signal
import sys
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler

workers, job, count, trigger = json.loads(sys.argv[1])
scheduler = BackgroundScheduler(
    jobstores={"default": SQLAlchemyJobStore(url="sqlite:///peer.db")},
    executors={"default": ThreadPoolExecutor(workers)},
    job_defaults={"misfire_grace_time": None},
    timezone="UTC",
)
for _ in range(count):
    scheduler.add_job("subprocess:call", args=[["/bin/sh", "-c", job]], **trigger)
scheduler.start()
Path("ready").touch()
signal.pause()
