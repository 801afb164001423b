"""Scratch installations, and the same job under cronwise, APScheduler and xargs."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from support.product import Product
from support.waiting import wait_for

JOB = "date +%s%N >> stamps"
WORKERS = 8


class Stage:
    def __init__(self, folder):
        self.folder, self._places, self._made = folder, [], 0

    def place(self, kind):
        self._made += 1
        scratch = self.folder / str(self._made)
        scratch.mkdir()
        self._places.append(kind(scratch))
        return self._places[-1]

    def close(self):
        """End every process so far. The stage can be used again."""
        while self._places:
            self._places.pop().close()


class Place(Product):
    """A folder and an environment, which are the same for every contender."""

    def stamps(self):
        """When each run of the job read the clock, in seconds."""
        return [int(line) / 1e9 for line in self.lines("stamps")]

    def wait_for_stamps(self, count, deadline):
        """Looks seldom and at the size alone, to leave the cores to what is measured."""
        path, give_up = self.folder / "stamps", time.monotonic() + deadline
        size = count * len(f"{time.time_ns()}\n")
        while time.monotonic() < give_up and not (path.exists() and path.stat().st_size >= size):
            time.sleep(0.25)
        return self.stamps()

    def run_program(self, *command, **options):
        return subprocess.run(command, env=self.env, cwd=self.folder, check=True, **options)


class Cronwise(Place):
    name = "cronwise"

    def apply(self, jobs, command=JOB):
        lines = ["[defaults]", f"command = {json.dumps(command)}"]
        for number, options in enumerate(jobs):
            lines.append(f"[jobs.job-{number}]")
            lines += [f"{key} = {json.dumps(value)}" for key, value in options.items()]
        (self.folder / "jobs.toml").write_text("\n".join(lines))
        self("apply", "jobs.toml")

    def serve(self):
        return self.daemon("--workers", str(WORKERS))

    def schedule_every(self, seconds, first):
        self.apply([{"every": f"{seconds}s", "start": iso(first)}])
        self.serve()

    def schedule_daily(self, count, first):
        self.apply([{"cron": time.strftime("%S %M %H * * * *", time.gmtime(first))}] * count)
        self.serve()


class Peer(Place):
    name = "APScheduler"

    def schedule_every(self, seconds, first):
        self._serve(1, trigger="interval", seconds=seconds, start_date=iso(first))

    def schedule_daily(self, count, first):
        at = time.gmtime(first)
        self._serve(count, trigger="cron", hour=at.tm_hour, minute=at.tm_min, second=at.tm_sec)

    def _serve(self, count, **trigger):
        script = Path(__file__).with_name("peer.py")
        command = [sys.executable, script, json.dumps([WORKERS, JOB, count, trigger])]
        peer = subprocess.Popen(command, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL)
        self._started.append(peer)
        wait_for((self.folder / "ready").exists, "APScheduler", deadline=600)


def iso(seconds):
    """With six digits, since APScheduler reads `.500` as 500 microseconds."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def sleep_until(instant):
    time.sleep(max(0, instant - time.time()))


def set_up_in_time(stage, set_up, lead):
    """Calls `set_up` with a whole second that is `lead` away, and further if that was too soon."""
    while True:
        due = int(time.time() + lead)
        result = set_up(due)
        os.sync()  # Or the set-up's own writes would reach the disk in mid-measurement.
        if time.time() < due - 1:
            return due, result
        lead = 1.5 * (time.time() - due + lead) + 2
        stage.close()
