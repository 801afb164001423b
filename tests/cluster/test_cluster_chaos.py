"""Two daemons, three workers and three servers, through each fault.

CHAOS_ROUNDS and CHAOS_SEED vary it.
"""

import os
import signal
import time
from collections import Counter
from contextlib import closing
from random import Random

import pytest

from chaos.evidence import grouped, instant
from support import processes
from support.cluster import Cluster
from support.replica_set import ReplicaSet
from support.waiting import wait_for

pytestmark = pytest.mark.alone

ROUNDS, SEED = (int(os.environ.get(f"CHAOS_{name}", 1)) for name in ("ROUNDS", "SEED"))
MOST_DELAY = 5000
RESUMES_WITHIN = 20_000  # Of a promotion.

MARK = "echo $CRONWISE_RUN_KEY $CRONWISE_ATTEMPT $CRONWISE_RUN_ID >>starts"
# A run that finds the lock taken has overlapped with another run.
ALONE = "exec 9>{0}.lock; flock -n 9 || echo $CRONWISE_RUN_ID >>overlaps; sleep {1}"
RETRIED = ("--retries", "3", "--retry-delay", "100ms")
JOBS = {
    # Late slots run one at a time, so a shorter step could never be caught up on a busy machine.
    "pulse": (1000, "true", "--overlap", "allow", "--catch-up", "all"),
    "latest": (400, "sleep 0.3"),
    "flaky": (900, "test $CRONWISE_ATTEMPT -gt 1", "--overlap", "queue", *RETRIED),
    "root": (1100, "true", "--catch-up", "all", *RETRIED),
    **{f"db-{n}": (700, ALONE.format("db", 0.2), "--resource", "db", *RETRIED) for n in range(2)},
    **{f"long-{n}": (1000, ALONE.format(n, 12), *RETRIED) for n in range(4)},
}


class Chaos:
    def __init__(self, cluster):
        self.cluster, self.chance, self.proxy = cluster, Random(SEED), cluster.proxy()
        self.network = cluster.proxy()  # That of the nodes which do not use the other.
        self.daemons = [self._start("daemon", f"daemon-{n}") for n in range(2)]
        self.workers = [self._start("worker", f"worker-{n}") for n in range(3)]
        self.daemon_deaths = []  # From each kill until the daemon was back.
        self.promotions = []

    def _start(self, role, host):
        capacity = ("--workers", "4") if role == "worker" else ()
        through = self.proxy if host == "worker-0" else self.network
        return self.cluster.node(role, *capacity, host=host, through=through)

    def _count(self, query):
        return self.cluster.sql(f"SELECT count(*) FROM {query}")[0][0]

    def let_runs_succeed(self, runs):
        """Wait until this many more runs have succeeded, and late slots have been caught up."""
        done = "runs WHERE status = 'succeeded'"
        goal = self._count(done) + runs + self.chance.randrange(5)
        late = "runs WHERE job_id = 1 AND finished_at IS NULL"
        wait_for(lambda: self._count(done) >= goal and self._count(late) < 3, "runs", deadline=180)

    def _until_a_node_is_lost(self, begin, end):
        lost = "events WHERE kind = 'node.lost'"
        before = self._count(lost)
        begin()
        wait_for(lambda: self._count(lost) > before, "a node to be declared lost", deadline=60)
        end()

    def kill_daemon(self, number):
        began, daemon = time.time() * 1000, self.daemons[number]
        self._until_a_node_is_lost(daemon.kill, daemon.wait)
        self.daemon_deaths.append((began, time.time() * 1000))
        self.daemons[number] = self._start("daemon", daemon.host)

    def kill_worker(self, number):
        worker = self.workers[number]
        if number % 2:  # The others come back at once.
            self._until_a_node_is_lost(worker.kill, worker.wait)
        worker.kill()
        worker.wait()
        self.workers[number] = self._start("worker", worker.host)

    def freeze_worker(self):
        send = self.chance.choice(self.workers).send_signal
        self._until_a_node_is_lost(lambda: send(signal.SIGSTOP), lambda: send(signal.SIGCONT))

    def cut_worker_off(self):
        self._until_a_node_is_lost(self.proxy.cut, self.proxy.restore)

    def restart_database(self):
        self.cluster.server.primary.stop()
        self.cluster.server.primary.start()

    def fail_over(self, fault):
        servers = self.cluster.server
        if fault == "unreachable":  # It is dead, but nothing closes its connections.
            for proxy in (self.proxy, self.network):
                proxy.cut(servers.primary.port)
        servers.primary.freeze() if fault == "frozen" else servers.primary.kill()
        self.promotions.append(time.time() * 1000)
        servers.promote()
        self.let_runs_succeed(10)
        servers.restore_redundancy()
        for proxy in (self.proxy, self.network):
            proxy.restore()

    def round(self):
        faults = [(self.kill_daemon, n) for n in range(2)] + [
            (self.kill_worker, n) for n in range(3)
        ]
        faults += [(self.freeze_worker,), (self.cut_worker_off,), (self.restart_database,)]
        faults += [(self.fail_over, fault) for fault in ("killed", "frozen", "unreachable")]
        for fault, *arguments in self.chance.sample(faults, len(faults)):
            wait_for(lambda: self._count("nodes") == 5, "all five nodes")
            self.let_runs_succeed(10)
            fault(*arguments)
        self.let_runs_succeed(10)


def problems(runs, starts, firsts, last, deaths, promotions):
    """`firsts` has each job's first slot. Every slot up to `last` must have a row."""
    by_id, by_job = {run["id"]: run for run in runs}, grouped(runs, lambda run: run["job"])
    for what in (Counter(each[:2] for each in starts), Counter(each[2] for each in starts)):
        yield from (f"{each} started twice" for each, times in what.items() if times > 1)
    started = {int(run_id) for _, _, run_id in starts}
    yield from (
        f"run {n} started, but the history does not say so"
        for n in started
        if not by_id.get(n, {}).get("started_at")
    )
    for run in runs:
        if run["status"] in ("succeeded", "failed") and run["id"] not in started:
            yield f"run {run['id']} never started"

    def slots(name, step):
        rows = (run for run in by_job[name] if run["attempt"] == 1)
        found = (
            instant(run["scheduled_at"]) + n * step for run in rows for n in range(run["count"])
        )
        return sorted(slot for slot in found if slot <= last)

    for name, root in [*((name, name) for name in JOBS), ("follower", "root")]:
        if slots(name, JOBS[root][0]) != list(range(firsts[root], last + 1, JOBS[root][0])):
            yield f"{name} has not each slot once"
    for run in by_job["pulse"]:
        slot = instant(run["scheduled_at"])
        delay = instant(run["started_at"]) - slot if run["started_at"] else float("inf")
        if delay > MOST_DELAY and any(began <= slot <= ended for began, ended in deaths):
            yield f"a daemon's death delayed run {run['id']} by {delay} ms"
    for at in promotions:
        later = (run for run in by_job["pulse"] if instant(run["scheduled_at"]) > at)
        began = [instant(run["started_at"]) for run in later if run["status"] == "succeeded"]
        if (delay := min(began, default=float("inf")) - at) > RESUMES_WITHIN:
            yield f"scheduling resumed {delay} ms after a promotion"
        print(f"Resumed {delay:.0f} ms after a promotion.")


def test_no_attempt_starts_twice_and_every_slot_is_accounted_for(tmp_path):
    with closing(ReplicaSet()) as servers, closing(Cluster(tmp_path, servers)) as cluster:
        chaos, firsts = Chaos(cluster), {}
        for name, (step, line, *options) in JOBS.items():
            firsts[name] = int(time.time() + 8) * 1000
            grid = ("--every", f"{step}ms", "--start", f"@{firsts[name] // 1000}")
            cluster("add", name, *grid, *options, f"{MARK}; {line}")
            if name == "root":
                cluster("add", "follower", "--after", "root:always", *RETRIED, MARK)
        for _ in range(ROUNDS):
            chaos.round()
        last = int(time.time() * 1000)
        cluster("cancel", *JOBS, "--kill")
        wait_for(lambda: not cluster.sql("SELECT 1 FROM runs WHERE finished_at IS NULL"), "the end")
        unfinished = "SELECT 1 FROM procrastinate_jobs WHERE status IN ('todo', 'doing')"
        wait_for(lambda: not cluster.sql(unfinished), "Procrastinate's jobs to end", deadline=40)
        runs, starts = cluster.runs(), [tuple(line.split()) for line in cluster.lines("starts")]
        assert [node.stop() for node in chaos.workers + chaos.daemons] == [0] * 5

    def check(runs=runs, starts=starts):
        return list(problems(runs, starts, firsts, last, chaos.daemon_deaths, chaos.promotions))

    print(Counter(run["status"] for run in runs))
    assert check() == [] == cluster.lines("overlaps")
    assert any(run["status"] == "lost" for run in runs)
    assert "twice" in check(starts=starts + starts[:1])[0]
    assert "each slot" in check(runs=[run for run in runs if run["status"] != "skipped"])[0]
    late = [run | {"started_at": "2090-01-01T00:00:00Z"} for run in runs]
    assert "delayed" in check(runs=late)[0] and "resumed" in check(runs=late)[-1]


def test_a_frozen_worker_delays_no_other_worker_s_runs(cluster):
    """It is frozen again and again while busy, to catch it in the middle of each of its steps."""
    cluster.node("daemon")
    frozen = cluster.node("worker", "--queue", "busy")
    cluster.node("worker")
    cluster("add", "load", "--every", "100ms", "--queue", "busy", "--overlap", "allow", "echo x")
    cluster("add", "other", "--every", "100ms", "--overlap", "allow", "--catch-up", "all", "true")

    def let_succeed(job_id, slots):
        """These are slots from now on, since a backlog would make the wait too short."""
        query = f"SELECT max(slot) FROM runs WHERE job_id = {job_id} AND status = 'succeeded'"
        goal = time.time() * 1000 + slots * 100
        wait_for(lambda: (cluster.sql(query)[0][0] or 0) >= goal, "runs")

    let_succeed(2, 5)
    periods = []
    for _ in range(6):
        let_succeed(1, 2)
        began = time.time() * 1000
        processes.freeze(frozen.pid)
        let_succeed(2, 15)
        periods.append((began, time.time() * 1000))
        processes.thaw(frozen.pid)
    cluster("pause", "load", "other")
    started = [run for run in cluster.runs("other") if run["started_at"]]
    times = [(instant(run["scheduled_at"]), instant(run["started_at"])) for run in started]
    groups = grouped(times, lambda each: any(a <= each[0] <= b for a, b in periods))
    usual, while_frozen = (max(start - slot for slot, start in groups[n]) for n in (False, True))
    print(f"The longest delay was {while_frozen} ms while it was frozen, and else {usual} ms.")
    assert len(groups[True]) > 60 and while_frozen < usual + 1000
