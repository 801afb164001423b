"""The worst lateness of a job that is due each second, beside a bad job or a long command.

It takes one round. `isolation:NAME` runs only the situations whose names start with NAME.
"""

import resource
import signal
import time
from contextlib import contextmanager
from datetime import datetime
from functools import partial

import pytest

from bench import bad_jobs, probes
from bench.figures import Figure, ratio
from bench.stage import Cronwise, iso
from support.waiting import wait_for

BESIDE_A_JOB, BESIDE_A_COMMAND = 100, 1000  # Milliseconds.
MOST_GROWTH = 12  # Of the CPU time, at ten times the size.
TICK = "date +$CRONWISE_SCHEDULED_AT,%s%N >> ticks"
WATCHED_FOR = 3  # Seconds.


class Scene:
    """An installation with the job `tick`. A situation starts its daemon."""

    def __init__(self, stage):
        self.cronwise = stage.place(Cronwise)
        self.cronwise("add", "tick", "--every", "1s", "--start", iso(int(time.time())), TICK)
        self.lateness, self.cpu_time = {}, {}

    def serve(self, *arguments, **options):
        self.daemon = self.cronwise.daemon(*arguments, **options)
        self.cronwise.wait_for_lines("ticks", 2)  # The first may be a catch-up run.

    @contextmanager
    def watch(self, label):
        """Note the worst lateness meanwhile, and the CPU time of the commands and the daemon."""
        began, cpu_before = time.time(), self._cpu_so_far()
        yield
        self.cpu_time[label], last = self._cpu_so_far() - cpu_before, int(time.time()) + 1
        give_up = time.monotonic() + 30
        while not self._ticks_from(last) and time.monotonic() < give_up:
            time.sleep(0.1)
        # A slot that did not run is as late as the next one that did.
        self.lateness[label] = 1000 * max(
            min(self._ticks_from(slot), default=time.time()) - slot
            for slot in range(int(began) + 1, last + 1)
        )

    def watch_a_while(self, label, seconds=WATCHED_FOR):
        with self.watch(label):
            time.sleep(seconds)

    def command(self, label, *arguments):
        with self.watch(label):
            self.cronwise(*arguments)

    def write(self, name, lines):
        (self.cronwise.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def _ticks_from(self, first_slot):
        ticks = (line.split(",") for line in self.cronwise.lines("ticks"))
        return [
            int(stamp) / 1e9
            for slot, stamp in ticks
            if datetime.fromisoformat(slot).timestamp() >= first_slot
        ]

    def _cpu_so_far(self):
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime + probes.cpu_time_of_all_threads(self.daemon.pid)


def backfill(scene, slots, steps):
    # The resource keeps the backfill from filling the pool, which --parallel would allow.
    root = {"every": "1h", "start": "2020-01-01", "resource": "one", "command": "sleep 600"}
    lines = ["[jobs.step-0]", *(f'{key} = "{value}"' for key, value in root.items())]
    for n in range(1, steps):
        lines += [f"[jobs.step-{n}]", f'after = "step-{n - 1}"', 'command = "true"']
    scene.write("jobs.toml", lines)
    scene.cronwise("apply", "jobs.toml")
    scene.serve()
    span = ("--from", f"{slots}h ago", "--to", "now", "--parallel", str(slots))
    scene.command("start", "backfill", "step-0", *span, "--downstream")
    scene.command("cancel", "backfills", "--cancel", "1")
    assert scene.cronwise.json("backfills")[0]["skipped"] == slots - 1


def _idle_schedule(n):
    return f"{n % 60} {n // 60 % 24} 1 {(time.gmtime().tm_mon + 5) % 12 + 1} *"


def _job_file(count, command):
    yield "[jobs]"
    for n in range(count):
        when = f'after = "job-{n - 1}"' if n % 10 == 9 else f'cron = "{_idle_schedule(n)}"'
        yield f'[jobs.job-{n}]\n{when}\ncommand = "{command}"\nresource = "r{n}"'


def apply(scene, count):
    scene.serve()
    for label, jobs, command in (("new", count, "a"), ("changed", count, "b"), ("pruned", 0, "")):
        scene.write("jobs.toml", _job_file(jobs, command))
        scene.command(label, "apply", "jobs.toml", "--prune")


def import_(scene, count):
    scene.write("crontab", (f"{_idle_schedule(n)} echo {n}" for n in range(count)))
    scene.serve()
    scene.command("new", "import", "crontab")


def reload(scene, count):
    scene.write("jobs.toml", _job_file(0, ""))
    scene.serve("--load", "jobs.toml")
    scene.write("jobs.toml", _job_file(count, "true"))
    with scene.watch("new"):
        scene.daemon.send_signal(signal.SIGHUP)
        _wait_slowly(lambda: scene.daemon.log.count("cancelled") > 1)


def resources(scene, count):
    """At equal priority, the job would rightly wait for the runs that were due before it."""
    scene.cronwise("edit", "tick", "--priority", "high")
    due = int(time.time() + 4 + count / 1000)
    scene.cronwise.apply([{"at": iso(due), "resource": f"r{n}"} for n in range(count)])
    scene.serve()
    time.sleep(max(0, due - 0.2 - time.time()))
    with scene.watch("due"):
        assert len(scene.cronwise.wait_for_stamps(count, deadline=600)) == count


def _wait_slowly(condition):
    wait_for(lambda: time.sleep(0.5) or condition(), deadline=600)


# Each with its size, and the most that the job may be late. It also runs at a tenth of the size.
SIZED = {
    "backfill-short": (partial(backfill, steps=9), 1000, BESIDE_A_COMMAND),
    "backfill-long": (partial(backfill, steps=99), 1000, BESIDE_A_COMMAND),
    "apply": (apply, 30_000, BESIDE_A_COMMAND),
    "import": (import_, 30_000, BESIDE_A_COMMAND),
    "reload": (reload, 10_000, BESIDE_A_COMMAND),
    "resources": (resources, 6000, BESIDE_A_JOB),
}


def measure(stage, rounds, part=""):
    names = [name for name in (*bad_jobs.SITUATIONS, *SIZED) if name.startswith(part)]
    if not names:
        raise SystemExit(f"the situations are: {', '.join([*bad_jobs.SITUATIONS, *SIZED])}")
    for name in names:
        try:
            yield from (_sized if name in SIZED else _beside_a_job)(stage, name)
        except pytest.skip.Exception as reason:
            print(f"  {name} was left out: {reason}", flush=True)


def _play(stage, situation, *arguments):
    try:
        scene = Scene(stage)
        situation(scene, *arguments)
    finally:
        stage.close()
    return scene


def _beside_a_job(stage, name):
    for label, worst in _play(stage, bad_jobs.SITUATIONS[name]).lateness.items():
        yield Figure(f"{name}: {label}", worst, "ms", most=BESIDE_A_JOB)


def _sized(stage, name):
    situation, size, most = SIZED[name]
    small, large = (_play(stage, situation, count) for count in (size // 10, size))
    for label, worst in large.lateness.items():
        yield Figure(f"{name} of {size:,}: {label}", worst, "ms", most=most)
        used, yardstick = large.cpu_time[label], small.cpu_time[label]
        yield Figure("  CPU time", used, "s")
        yield ratio(f"that for {size // 10:,}", used, yardstick, most=MOST_GROWTH)
