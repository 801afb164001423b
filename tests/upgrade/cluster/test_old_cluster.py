"""What the release stored in PostgreSQL. The name of this folder puts it under `--postgres`."""

from contextlib import closing

from support import after_upgrade, old_home, readings
from support.cluster import Cluster
from support.release import loads, running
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
