"""The installation under test: a daemon that is restarted, a disk, a clock, and timers."""

import heapq
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from support.fake_clock import FakeClock
from support.waiting import wait_for

WORKERS = 8

_EXPECTED_ERROR = re.compile("is full|is locked|No space left|cannot be paused|is cancelled")

_RUN_SQL = """
import sqlite3, sys, time
db = sqlite3.connect(sys.argv[1], timeout=30)
db.executescript("BEGIN IMMEDIATE;" + sys.argv[2])
time.sleep(float(sys.argv[3]))
db.commit()
"""


class World:
    def __init__(self, cronwise, disk, dead_mount, chance):
        self.dead_mount = dead_mount
        self.cronwise, self.disk, self.chance = cronwise, disk, chance
        self.clock = FakeClock(cronwise.scratch)
        # libfaketime leaves files there when a process execs or is killed.
        subprocess.check_call([*cronwise.prefix, "mount", "-t", "tmpfs", "tmpfs", "/dev/shm"])
        self._on_true_clock = cronwise.prefix
        cronwise.prefix = [*cronwise.prefix, *map("=".join, self.clock.env.items())]
        (disk.root / "config.toml").write_text(
            f'workers = {WORKERS}\ngrace = "1s"\nageing = "2s"\nkeep_runs = 1000000\n'
            'keep_dead = 1000000\nfold_alerts = "0s"\n'
        )
        self.daemon = None
        self.killed_runners = set()  # By name.
        self.surprises = []
        self._timers, self._order = [], itertools.count()
        self._processes = []  # Each with what to call when it has exited.

    def later(self, seconds, action):
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), action))

    def tick(self):
        while self._timers and self._timers[0][0] <= time.monotonic():
            heapq.heappop(self._timers)[2]()
        for process, on_exit in list(self._processes):
            if process.poll() is not None:
                self._processes.remove((process, on_exit))
                on_exit(process)

    def live(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.tick()
            time.sleep(0.01)

    def wait(self, condition, what):
        return wait_for(lambda: self.tick() or condition(), what, deadline=60)

    def wait_for_faults_to_end(self):
        """Afterwards no timer is pending, and the daemon is the only process left."""

        def is_over():
            return not self._timers and [each for each, _ in self._processes] == [self.daemon]

        self.wait(is_over, "the faults to end")

    def start_daemon(self):
        self.daemon = self.cronwise.daemon("--drain", "30s", ready=False)
        self._processes.append((self.daemon, self._daemon_exited))

    def _daemon_exited(self, daemon):
        if daemon.returncode != -signal.SIGKILL:
            self.surprises.append(
                f"the daemon exited with {daemon.returncode}: {daemon.log[-500:]}"
            )
        self.later(self.chance.uniform(0, 0.5), self.start_daemon)

    def stop_daemon(self):
        self._processes.remove((self.daemon, self._daemon_exited))
        if status := self.daemon.stop():
            self.surprises.append(f"the daemon stopped with {status}: {self.daemon.log[-500:]}")

    def kill_runner(self, pid):
        if journal := self.journal_of(pid):
            self.killed_runners.add(journal.stem)
            send(pid, signal.SIGKILL)

    def journal_of(self, runner):
        with suppress(OSError):  # It has exited.
            descriptor = Path(f"/proc/{runner}/cmdline").read_text().split("\0")[-3]
            name = Path(os.readlink(f"/proc/{runner}/fd/{descriptor}")).stem
            return self.disk.root / "runners" / f"{name}.journal"
        return None

    def command(self, arguments, on_exit):
        """Run a command in the background, and tell `on_exit` whether it succeeded."""

        def exited(process):
            with process.stderr:
                message = process.stderr.read().decode()
            if process.returncode and not _EXPECTED_ERROR.search(message):
                self.surprises.append(f"`{' '.join(arguments)}` broke: {message}")
            on_exit(process.returncode == 0)

        process = self.cronwise.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self._processes.append((process, exited))

    def sql(self, script="", hold=0.0):
        """Run SQL in a background process, which keeps the write lock for `hold` seconds."""
        arguments = [self.cronwise.home / "cronwise.db", script, str(hold)]
        command = [*self._on_true_clock, sys.executable, "-S", "-c", _RUN_SQL, *arguments]
        process = subprocess.Popen(command, env=self.cronwise.env, stderr=subprocess.DEVNULL)
        self._processes.append((process, lambda _: None))
        return process

    def ask(self, *arguments):
        """Run a command in the foreground, and return its JSON."""
        return self.cronwise.json(*arguments)

    def save_database(self):
        """Copy it out of the disk's namespace, so that `cronwise.sql` and people can read it."""
        for path in self.disk.root.glob("cronwise.db*"):
            shutil.copy(path, self.cronwise.home)


def send(pid, number):
    with suppress(ProcessLookupError):
        os.kill(pid, number)
