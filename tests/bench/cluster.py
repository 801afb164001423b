"""One, two and four workers of 8 places each on PostgreSQL, beside plain Procrastinate."""

import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from functools import partial

import procrastinate

from bench import cluster_peer
from bench.burst import FEW, burst
from bench.figures import of_rounds, paired_ratio, pooled
from bench.lateness import lateness
from bench.stage import JOB, WORKERS, Cronwise, Place, set_up_in_time, sleep_until
from support.cluster import Cluster
from support.postgres import Server
from support.waiting import wait_for

SECONDS = 10


class Ours(Cluster, Cronwise):
    def __init__(self, server, workers, scratch):
        super().__init__(scratch, server, lease="30s")
        for _ in range(workers):
            self.node("worker", "--workers", str(WORKERS))

    def serve(self):
        self.node("daemon")


class Theirs(Place):
    """It has no scheduler for these, so the benchmark enqueues them at their time."""

    def __init__(self, server, workers, scratch):
        super().__init__(scratch)
        database = server.new_database(migrated=False)
        url = server.url(database)
        self.app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector(conninfo=url))
        self.app.open().schema_manager.apply_schema()
        command = [sys.executable, cluster_peer.__file__, url, str(WORKERS), JOB]
        place = {"env": self.env, "cwd": self.folder, "stderr": subprocess.DEVNULL}
        self._started += [subprocess.Popen(command, **place) for _ in range(workers)]
        joined = "SELECT 1 FROM public.procrastinate_workers"
        wait_for(lambda: len(server.sql(database, joined)) == workers, "its workers")

    def enqueue(self, count, due):
        sleep_until(due)
        self.app.configure_task("shell").batch_defer(*[{}] * count)

    def close(self):
        self.app.close()
        super().close()


def measure(stage, rounds):
    with closing(Server(durable=True, parent=stage.folder.parent)) as server:
        for workers in (1, 2, 4):
            ours, theirs = (partial(kind, server, workers) for kind in (Ours, Theirs))
            rates, delays = defaultdict(list), defaultdict(list)
            for _ in range(rounds):
                for name, run, kind in (
                    ("cronwise", _ours, ours),
                    ("Procrastinate", _theirs, theirs),
                ):
                    rate, late = run(stage, kind)
                    rates[name].append(rate)
                    delays[name].append(late)
                    stage.close()
            for name in ("Procrastinate", "cronwise"):
                for percent in (50, 99):
                    label = f"{workers} workers, {name}: lateness p{percent}"
                    yield pooled(label, delays[name], percent)
                yield of_rounds(f"{workers} workers, {name}: {FEW:,} jobs", rates[name], "runs/s")
            yield paired_ratio("Procrastinate", *rates.values(), least=0.75)


def _ours(stage, kind):
    def set_up(first):
        place = stage.place(kind)
        place.schedule_every(1, first)
        return place

    first, place = set_up_in_time(stage, set_up, lead=5)
    late = lateness(place.wait_for_stamps(SECONDS, deadline=60)[:SECONDS], first)
    stage.close()
    rate, place = burst(stage, kind, FEW, lead=7)
    assert len(place.stamps()) == FEW
    return rate, late


def _theirs(stage, kind):
    place = stage.place(kind)
    first = int(time.time()) + 2
    for second in range(SECONDS):
        place.enqueue(1, first + second)
    late = lateness(place.wait_for_stamps(SECONDS, deadline=60), first)
    due = first + SECONDS + 1
    place.enqueue(FEW, due)
    return FEW / (max(place.wait_for_stamps(SECONDS + FEW, deadline=120)) - due), late
