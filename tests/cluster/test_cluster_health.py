"""A cluster's health, from its nodes' heartbeats."""

import os
import signal

from support import processes
from support.health import wait_for_faults


def test_a_frozen_node_is_told_from_a_dead_one(cluster):
    daemon, worker = cluster.node("daemon"), cluster.node("worker")
    wait_for_faults(cluster)
    processes.freeze(daemon.pid)
    wait_for_faults(cluster, "frozen")
    assert cluster.json("status", status=1)["daemon"]["pid"] == daemon.pid
    assert "cronwise_daemon_up 0\n" in cluster("metrics").stdout
    os.kill(daemon.pid, signal.SIGCONT)

    (runner,) = [pid for pid in cluster.runners() if processes.parent_of(pid) == worker.pid]
    processes.freeze(runner)
    wait_for_faults(cluster, "runner_stuck")
    assert f":{worker.pid} cannot start runs" in cluster("check", status=1).stdout
    os.kill(runner, signal.SIGCONT)
    cluster.sql("UPDATE nodes SET version = '0.1.9' WHERE pid = %s", daemon.pid)
    wait_for_faults(cluster, "outdated")

    daemon.stop(signal.SIGKILL)
    wait_for_faults(cluster, "down")
    cluster("status", status=3)
