"""What an operator who knows Procrastinate finds."""

import shutil
import subprocess
import sys
from contextlib import closing

from procrastinate.schema import SchemaManager

from cronwise.core.model.nodes import Node
from cronwise.store.postgres.cluster import Cluster
from cronwise.store.postgres.connection import Postgres
from support import processes
from support.product import gate
from support.waiting import wait_for


def procrastinate(cluster, *arguments):
    command = [sys.executable, "-m", "procrastinate", "--app=cronwise.cluster.app.app", *arguments]
    done = subprocess.run(command, env=cluster.env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def jobs(cluster):
    query = "SELECT (args->'number')::int, status::text FROM procrastinate_jobs ORDER BY id"
    return cluster.sql(query)


def test_its_commands_work_on_our_application_and_each_job_ends_as_its_run_did(cluster):
    cluster.node("daemon")
    worker = cluster.node("worker")
    assert procrastinate(cluster, "healthchecks").count("OK") == 3
    for name, line in {"good": "true", "bad": "echo ran >>bad; false", "long": gate("a")}.items():
        cluster("add", name, "--manual", line)
        cluster("run", name)
    cluster.at_gate("a")
    wait_for(lambda: jobs(cluster) == [(2, "failed"), (3, "doing")], "the jobs' statuses")
    assert "failed: 1" in procrastinate(cluster, "shell", "list_queues")
    held_by = "SELECT pid FROM nodes JOIN procrastinate_jobs ON worker_id = engine_id"
    assert cluster.sql(f"{held_by} WHERE status = 'doing'") == [(worker.pid,)]

    cluster("kill", "long")
    wait_for(lambda: jobs(cluster) == [(2, "failed"), (3, "aborted")], "the abort")
    assert cluster.wait_for_run("long", "cancelled")["reason"].startswith("killed by")

    procrastinate(cluster, "shell", "retry", "2")
    wait_for(lambda: jobs(cluster)[0] == (2, "aborted"), "the retry to be refused")
    assert cluster.lines("bad") == ["ran"] and "Traceback" not in worker.log

    cluster.sql("UPDATE procrastinate_events SET at = at - interval '2 hours'")
    cluster.node("daemon")  # It need not wait for its turn to tidy.
    wait_for(lambda: jobs(cluster) == [], "old jobs to be deleted")


def test_results_and_kills_work_while_no_daemon_is_up(cluster):
    daemon, worker = cluster.node("daemon"), cluster.node("worker")
    cluster("add", "first", "--manual", f"{gate('first')}; echo done")
    cluster("add", "second", "--after", "first", "true")
    cluster("add", "long", "--manual", gate("long"))
    cluster("run", "first", "--downstream")
    cluster("run", "long")
    cluster.at_gate("first")
    shell = cluster.at_gate("long")
    assert daemon.stop() == 0
    cluster("kill", "long")
    processes.wait_until_gone(shell)
    cluster.open_gate("first")
    assert worker.stop() == 0
    assert cluster.sql("SELECT status FROM runs WHERE job_id < 3") == [("running",)]

    cluster.node("daemon")
    cluster.node("worker")
    cluster.wait_for_run("second", "succeeded")
    assert cluster("logs", "first").stdout == "done\n"
    assert [run["status"] for run in cluster.runs("long")] == ["cancelled"]


def test_a_worker_that_was_pruned_registers_again_and_keeps_its_run(cluster):
    cluster.node("daemon")
    cluster.node("worker")
    cluster("add", "long", "--manual", gate("long"))
    cluster("add", "short", "--manual", "echo ran")
    cluster("run", "long")
    cluster.at_gate("long")
    cluster.sql("DELETE FROM procrastinate_workers")
    assert cluster("run", "short", "--wait").stdout == "ran\n"
    cluster.open_gate("long")
    cluster.wait_for_run("long", "succeeded")


def test_a_restarted_worker_counts_its_earlier_runs_and_can_still_kill_them(cluster):
    cluster.node("daemon")
    worker = cluster.node("worker", "--workers", "1", host="one")
    cluster("add", "long", "--manual", gate("long"))
    cluster("add", "short", "--manual", "true")
    cluster("run", "long")
    cluster.at_gate("long")
    processes.kill(worker.pid)
    cluster.node("worker", "--workers", "1", host="one")
    assert cluster.json("run", "short")["status"] == "queued"
    cluster("kill", "long")
    short = cluster.wait_for_run("short", "succeeded")
    assert cluster.wait_for_run("long", "cancelled")["finished_at"] <= short["started_at"]
    wait_for(lambda: jobs(cluster) == [(1, "aborted")], "its job to be finished", deadline=40)


def test_a_newer_release_s_migrations_are_applied_and_its_post_step_waits_for_older_nodes(
    cluster, tmp_path, monkeypatch
):
    def start(key):
        url = cluster.env["CRONWISE_DATABASE"]
        with closing(Postgres(url, 5)) as connection:
            connection.upgrade_procrastinate(key)
            node = Node(key, "worker", "host", 1, "1", 0, 30_000, ["default"], 1, False)
            Cluster(connection).nodes.register(node)
        return cluster.sql("SELECT to_regclass('pre')::text, to_regclass('post')::text")[0]

    start("a")
    start("b")
    newer = shutil.copytree(SchemaManager.get_migrations_path(), tmp_path / "migrations")
    (newer / "99.00.00_01_pre_x.sql").write_text("CREATE TABLE pre ()")
    (newer / "99.00.00_50_post_x.sql").write_text("CREATE TABLE post ()")
    monkeypatch.setattr(SchemaManager, "get_migrations_path", staticmethod(lambda: str(newer)))
    assert start("a") == ("pre", None)
    assert start("b") == ("pre", "post")
