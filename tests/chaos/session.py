"""One run of the chaos test, from an empty home to the evidence."""

import random
from collections import Counter
from typing import NamedTuple

from chaos import hangs
from chaos.evidence import Evidence, read_alerts, read_marks
from chaos.faults import Faults
from chaos.flows import flow_jobs
from chaos.jobs import Window, first_jobs
from chaos.world import WORKERS, World
from support.dead_mount import dead_mount
from support.disk import small_disk

_LONGEST_PAUSE = 0.7  # Seconds between faults.


class Outcome(NamedTuple):
    evidence: Evidence
    faults: Counter
    surprises: list[str]  # Processes that exited as they never should.


def run_chaos(cronwise, seed, count, sabotage=None, progress=lambda done: None):
    chance = random.Random(seed)
    with small_disk(cronwise, f"{16 + count // 5}m") as disk, dead_mount(cronwise) as mount:
        mount.hang()
        world = World(cronwise, disk, mount, chance)
        faults = Faults(world, first_jobs(cronwise, world.clock, chance, flow_jobs()))
        world.start_daemon()
        if sabotage:
            sabotage(world)
        for done in range(count):
            world.live(chance.uniform(0, _LONGEST_PAUSE))
            faults.inject()
            progress(done + 1)
        _finish(world, faults.jobs)
        runs, backfills = world.ask("runs", "-n", "0"), world.ask("backfills")
        world.save_database()

    rows = cronwise.sql("SELECT id, runner, origin FROM runs")
    unlisted = {run_id: {"runner": runner, "origin": origin} for run_id, runner, origin in rows}
    dismissals = cronwise.sql("SELECT run_id FROM events WHERE kind = 'run.dismissed'")
    evidence = Evidence(
        jobs=faults.jobs,
        marks=read_marks(cronwise.folder / "marks"),
        alerts=read_alerts(cronwise.folder / "alerts"),
        runs=[run | unlisted[run["id"]] for run in runs if not _hangs(run)],
        hung_runs=list(filter(_hangs, runs)),
        backfills_asked=faults.backfills,
        backfills=backfills,
        dismissed={run_id for (run_id,) in dismissals},
        workers=WORKERS,
        killed_runners=world.killed_runners,
        integrity=cronwise.sql("PRAGMA integrity_check")[0][0],
        ended_at=world.clock.now(),
    )
    return Outcome(evidence, faults.counts, world.surprises)


def _hangs(run):
    return run["job"].startswith(hangs.PREFIX)


def _finish(world, jobs):
    """The daemon must clear its backlog unaided, before a pause drops what is queued."""
    world.wait_for_faults_to_end()
    (world.cronwise.folder / "calm").touch()
    world.clock.step(10)  # Past every step back, and every one-time job.
    repeating = [job.name for job in jobs if job.grids]
    lasting = {job.name for job in jobs if not job.is_one_time}
    world.ask("resume", *lasting)
    (newest,) = world.wait(lambda: world.ask("runs", "-n", "1"), "a run")

    def cleared():
        unfinished = [
            run
            for status in ("queued", "running")
            for run in world.ask("runs", "--status", status, "-n", "0")
        ]
        live = {job["name"] for job in world.ask("list")}
        return all(run["id"] > newest["id"] for run in unfinished) and live == lasting

    world.wait(lambda: "started" in world.daemon.log and cleared(), "the backlog to clear")
    before = world.clock.now()
    world.ask("pause", *repeating)
    idle = {f"cronwise_{gauge} 0" for gauge in ("workers_busy", "queue_depth", "alerts_pending")}
    for _ in range(2):  # Again, for a run that ended while the first was being read.
        world.wait(lambda: idle <= set(world.cronwise("metrics").stdout.split("\n")), "the alerts")
    world.stop_daemon()
    for job in jobs:
        for grid in job.grids[-1:]:
            grid.closed = Window(before, world.clock.now())
