import os
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest

from cronwise.store.postgres.connection import Postgres
from support import processes
from support.cluster import Cluster
from support.product import gate
from support.waiting import need, wait_for

# A second attempt fails if any process of the first still holds the lock.
JOB = f"trap '' TERM; exec 9>lock; flock -n 9 || exit 9; echo on $HOST; {gate('job')}"


@pytest.fixture
def cluster(tmp_path, postgres):
    with closing(Cluster(tmp_path, postgres, lease="4s")) as cluster:
        cluster.node("daemon")
        cluster("add", "job", "--manual", "--retries", "1", "--retry-delay", "0", JOB)
        yield cluster


def start_the_job(cluster, **options):
    worker = cluster.node("worker", host="first", **options)
    cluster("run", "job")
    return worker, cluster.at_gate("job")


def endings(cluster):
    return [run["status"] for run in cluster.runs("job")]


@pytest.mark.parametrize("fault", ["killed", "frozen", "cut off"])
def test_a_lost_worker_s_run_is_stopped_before_it_is_retried(cluster, fault):
    proxy = cluster.proxy()
    worker, shell = start_the_job(cluster, through=proxy)
    wait_for(lambda: cluster("logs", "job").stdout, "its output")
    cluster.node("worker", host="second")
    {"killed": worker.kill, "frozen": lambda: processes.freeze(worker.pid), "cut off": proxy.cut}[
        fault
    ]()
    cluster.at_gate("job", arrival=2)
    assert not processes.is_alive(shell)
    lost, retry = cluster.runs("job")
    assert (lost["status"], retry["status"]) == ("lost", "running")
    assert "was not heard from" in cluster("why", "job").stdout
    assert cluster("logs", "--run", "1").stdout == "on first\n"

    if fault == "killed":
        worker = cluster.node("worker", host="first")
    worker.send_signal(signal.SIGCONT)
    proxy.restore()
    cluster.wait_to_join(worker)
    assert worker.stop() == 0 and cluster.runs("job") == [lost, retry]
    cluster.open_gate("job")
    wait_for(lambda: endings(cluster) == ["lost", "succeeded"], "the retry")


def test_a_late_success_overwrites_nothing(cluster):
    worker, shell = start_the_job(cluster)
    processes.freeze(worker.pid)
    cluster.open_gate("job")
    processes.wait_until_gone(shell)
    cluster.wait_for_run("job", "lost")
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: endings(cluster) == ["lost", "succeeded"], "the retry")


def test_a_draining_worker_outlasts_its_lease_and_takes_nothing_new(cluster):
    worker, _ = start_the_job(cluster)
    worker.terminate()
    cluster("add", "other", "--manual", "true")
    wait_for(lambda: "draining" in cluster("nodes").stdout, "the drain")
    cluster("run", "other")
    silent = cluster.node("worker", "--queue", "elsewhere")
    silent.kill()
    wait_for(lambda: "node lost" in cluster("events").stdout, "another node to be lost")
    assert (endings(cluster), cluster.runs("other")[0]["status"]) == (["running"], "queued")
    cluster.open_gate("job")
    assert worker.wait(timeout=20) == 0
    cluster.wait_for_run("job", "succeeded")
    assert [node["role"] for node in cluster.json("nodes")] == ["daemon"]


def test_a_worker_that_is_restarted_in_time_takes_its_runs_over(tmp_path, postgres):
    with closing(Cluster(tmp_path, postgres, lease="30s")) as cluster:
        daemon = cluster.node("daemon")
        cluster("add", "job", "--manual", f"{JOB}; echo done")
        worker, _ = start_the_job(cluster)
        follower = cluster.start("logs", "--run", "1", "-f", stdout=subprocess.PIPE)
        assert follower.stdout.readline() == b"on first\n"
        processes.kill(worker.pid, daemon.pid)
        postgres.stop()
        worker = cluster.node("worker", host="first", ready=False)
        worker.wait_to_say("waiting")
        postgres.start()
        cluster.wait_to_join(worker)
        cluster.open_gate("job")
        cluster.wait_for_run("job", "succeeded")
        assert cluster("logs", "job").stdout == "on first\ndone\n"
        assert (follower.stdout.read(), follower.wait()) == (b"done\n", 0)
        worker.wait_to_say("run 1 ended")


def test_a_run_whose_runner_dies_is_ended_by_its_worker(cluster):
    cluster("edit", "job", "--kill-after", "0")
    _, shell = start_the_job(cluster)
    os.kill(processes.parent_of(shell), signal.SIGKILL)
    cluster.at_gate("job", arrival=2)
    assert endings(cluster) == ["lost", "running"] and not processes.is_alive(shell)


def test_a_run_that_no_worker_fetches_goes_back_to_our_own_queue(cluster):
    worker = cluster.node("worker")
    # As if it had died just after a heartbeat.
    processes.freeze(worker.pid)
    cluster.sql("UPDATE procrastinate_workers SET last_heartbeat = now() + '1 hour'")
    cluster("run", "job")
    wait_for(lambda: "no worker of its queue took it" in cluster("events").stdout, "the requeue")
    cluster.open_gate("job")
    cluster.node("worker")
    wait_for(lambda: endings(cluster) == ["succeeded"], "the same attempt")


@contextmanager
def lock_held(cluster):
    with closing(Postgres(cluster.env["CRONWISE_DATABASE"], 20)) as other:
        other.limit_idle_transactions(0)
        with other.transaction():
            yield other


def test_a_held_lock_costs_a_worker_neither_its_lease_nor_a_log(cluster):
    cluster("edit", "job", f"{gate('job')}; echo done")
    worker, shell = start_the_job(cluster)
    of_worker = (
        "SELECT extract(epoch FROM last_heartbeat) FROM procrastinate_workers ORDER BY id DESC"
    )
    with lock_held(cluster):
        worker.terminate()
        worker.wait_to_say("worker stopping")
        since = cluster.sql(of_worker)[0][0]
        wait_for(lambda: cluster.sql(of_worker)[0][0] > since + 5, "heartbeats past its lease")
        assert processes.is_alive(shell)
        cluster.open_gate("job")
        assert worker.wait(timeout=20) == 0  # It needed the lock for nothing.
    cluster.wait_for_run("job", "succeeded")
    assert cluster("logs", "job").stdout == "done\n"


def test_a_shorter_lease_counts_only_once_the_longer_is_over(cluster):
    worker, _ = start_the_job(cluster)
    processes.kill(worker.pid)
    cluster.sql("UPDATE nodes SET lease = 30000 WHERE role = 'worker'")
    cluster.node("worker", host="first")
    assert cluster.sql("SELECT lease FROM nodes WHERE role = 'worker'") == [(30000,)]


def test_a_condition_that_no_worker_could_try_has_not_failed(cluster):
    cluster("add", "waits", "--manual", "--when", "true", "--when-timeout", "1ms", "true")
    cluster("run", "waits")
    wait_for(lambda: cluster.sql("SELECT 1 FROM errands"), "the task")
    wait_for(lambda: not cluster.sql("SELECT 1 FROM errands"), "it to be taken back")
    cluster.node("worker")
    cluster.wait_for_run("waits", "succeeded")


def test_a_worker_drains_when_its_terminal_is_closed(cluster):
    window, terminal = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    worker = cluster.start("worker", prefix=[need("setsid"), "-c"], **streams)
    os.close(terminal)
    cluster("run", "job")
    cluster.at_gate("job")
    os.close(window)
    wait_for(lambda: "draining" in cluster("nodes").stdout, "the drain")
    cluster.open_gate("job")
    assert worker.wait(timeout=20) == 0
    cluster.wait_for_run("job", "succeeded")


def test_a_second_signal_kills_a_worker_s_runs_without_the_lock(cluster):
    worker, _ = start_the_job(cluster)
    with lock_held(cluster):
        worker.terminate()
        worker.wait_to_say("worker stopping")
        wait_for(lambda: cluster.sql("SELECT 1 FROM nodes WHERE is_draining"), "the drain")
        assert worker.stop() == 0
    assert "worker" in cluster.wait_for_run("job", "cancelled")["reason"]


def test_a_run_that_was_taken_by_a_worker_which_has_left_is_not_forgotten(cluster):
    worker = cluster.node("worker")
    processes.freeze(worker.pid)
    cluster.sql("UPDATE procrastinate_workers SET last_heartbeat = now() + '1 hour'")
    cluster("run", "job")
    wait_for(lambda: cluster.sql("UPDATE orders SET runner = 'gone' RETURNING id"), "the order")
    assert "left" in cluster.wait_for_run("job", "lost")["reason"]


def test_a_run_can_be_killed_after_its_procrastinate_job_has_ended(cluster):
    cluster("edit", "job", "--kill-after", "0")
    start_the_job(cluster)
    cluster.sql("UPDATE procrastinate_jobs SET status = 'aborted'")
    cluster("kill", "job")
    cluster.wait_for_run("job", "cancelled")
