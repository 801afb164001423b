"""What the release stored in PostgreSQL. The name of this folder puts it under `--postgres`."""

from contextlib import closing

from support import after_upgrade, old_home, processes, readings
from support.cluster import Cluster
from support.product import gate
from support.release import loads, running
from support.waiting import wait_for
from support.web import Server


def test_a_drained_cluster_reads_the_same_and_its_work_goes_on(tmp_path, postgres, release):
    """One test, since each of xdist's workers has a server of its own to build it on."""
    with closing(Cluster(tmp_path, postgres, lease="30s", migrated=False)) as cluster:
        old = running(release, cluster)

        def start_nodes():
            worker = old.node("worker", "--drain", "0", "--workers", "32")
            return old.node("daemon", "--drain", "0"), worker

        tokens = old_home.build(old, start_nodes)
        old("add", "gpu", "--manual", "--queue", "gpu", "echo on $HOST")
        queued = old.json("run", "gpu")
        assert queued["status"] == "queued"
        reading = readings.read(old)
        assert cluster.sql("SELECT version FROM control") == [(1,)]
        released_nodes = loads(cluster, "release", "cronwise.cluster")

        # The first command of the current code migrates the database.
        readings.assert_reads_the_same(cluster, reading)
        after_upgrade.tokens_open_what_they_did(Server(cluster), tokens)

        cluster.node("daemon")
        cluster.node("worker", "--queue", "default,gpu", host="new", env=old_home.FIXED)
        assert cluster.wait_for_run("gpu", "succeeded")["id"] == queued["id"]
        assert cluster("logs", "gpu").stdout == "on new\n"
        after_upgrade.waiting_work_goes_on(cluster)
        after_upgrade.failed_flows_resume(cluster)
        assert loads(cluster, "release", "cronwise.cluster") == released_nodes


def test_runs_that_are_in_procrastinate_or_on_a_worker_go_on(tmp_path, postgres, release):
    with closing(Cluster(tmp_path, postgres, lease="60s", migrated=False)) as cluster:
        old = running(release, cluster)
        daemon, worker = old.node("daemon"), old.node("worker", host="kept")
        old("add", "running", "--manual", f"echo begun; {gate('running')}; echo done")
        old("add", "enqueued", "--manual", "echo ran >>enqueued")
        old("run", "running")
        cluster.at_gate("running")
        processes.kill(worker.pid)
        cluster.sql("UPDATE procrastinate_workers SET last_heartbeat = now() + '1 hour'")
        old("run", "enqueued")
        wait_for(lambda: cluster.sql("SELECT 1 FROM procrastinate_jobs WHERE status = 'todo'"))
        processes.kill(daemon.pid)

        cluster.node("worker", host="kept")
        cluster.node("daemon")
        cluster.open_gate("running")
        assert cluster.wait_for_run("running", "succeeded")["attempt"] == 1
        assert cluster("logs", "running").stdout == "begun\ndone\n"
        cluster.wait_for_run("enqueued", "succeeded")
        assert cluster.lines("enqueued") == ["ran"]
