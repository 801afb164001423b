"""Migrations, and `transfer`."""

import subprocess
from contextlib import closing

from cronwise.store.db.sqlite import Sqlite
from support.cluster import Cluster
from support.postgres import PASSWORD


def test_both_databases_have_the_same_tables_and_indexes(cluster, tmp_path):
    columns = "SELECT table_name, column_name FROM information_schema.columns"
    theirs = set(cluster.sql(f"{columns} WHERE table_schema = 'cronwise'"))
    with closing(Sqlite(str(tmp_path / "db"), 1)) as sqlite:
        tables = sqlite.columns()
        indexes = sqlite.rows("SELECT name FROM sqlite_master WHERE type = 'index' AND sql > ''")
    assert {each for each in theirs if each[0] in tables} == {
        (table, column) for table in tables for column in tables[table]
    }
    assert set(indexes) <= set(cluster.sql("SELECT indexname FROM pg_indexes"))


def test_nodes_that_start_at_once_migrate_once_and_leave_a_newer_schema_alone(tmp_path, postgres):
    with closing(Cluster(tmp_path, postgres, lease="30s", migrated=False)) as cluster:
        nodes = [cluster.node(role, ready=False) for role in ("daemon", "worker") * 2]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        adders = [cluster.start("add", f"j{n}", "--manual", "true", **quiet) for n in range(3)]
        assert [adder.wait() for adder in adders] == [0] * 3
        for node in nodes:
            cluster.wait_to_join(node)
        cluster("run", "j0", "--wait")
        assert not any("waiting" in node.log for node in nodes)

        cluster.sql("UPDATE control SET version = 99")
        assert "newer cronwise" in cluster("list", status=1).stderr
        assert [node.wait(timeout=20) for node in nodes] == [1] * 4


def test_transfer_brings_everything_and_leaves_the_source(cluster):
    url, local = cluster.env["CRONWISE_DATABASE"], {"env": {"CRONWISE_DATABASE": ""}}
    cluster("add", "job", "--cron", "0 9 1 1 *", "--resource", "db", b"echo \xff; false", **local)
    cluster("add", "gone", "--cron", "@reboot", "true", **local)
    cluster("run", "job", status=1, text=False, **local)
    daemon = cluster.daemon(**local)
    assert "Stop it first" in cluster("transfer", url, status=1, **local).stderr
    daemon.stop()
    assert "@reboot" in cluster("transfer", url, status=2, **local).stderr
    cluster("remove", "gone", "--yes", **local)

    def facts(**where):
        found = [cluster.json(*each, **where) for each in (["list"], ["runs"], ["dead"])]
        return found, cluster("logs", "job", text=False, **where).stdout

    before, stored = facts(**local), (cluster.home / "cronwise.db").read_bytes()
    assert PASSWORD not in cluster("transfer", url, **local).stdout
    assert (cluster.home / "cronwise.db").read_bytes() == stored
    assert facts() == facts(**local) == before and before[1] == b"\xff\n"
    assert "has jobs" in cluster("transfer", url, status=1).stderr

    cluster.node("daemon")
    cluster.node("worker")
    assert cluster.json("add", "new", "--manual", "true")["id"] == 3
    cluster("retry", "1", "--wait", status=1, text=False)
    assert [run["attempt"] for run in cluster.runs("job")] == [1, 2]
