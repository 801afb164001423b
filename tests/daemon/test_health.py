"""Real daemons that cannot work, as the commands see them."""

import os
import signal
import sqlite3
from contextlib import ExitStack, closing

import pytest

from support import processes
from support.health import faults, wait_for_faults
from support.product import Product, gate
from support.release import CURRENT, copy_code
from support.waiting import wait_for


def modification_times(home):
    return {path: path.stat().st_mtime_ns for path in home.rglob("*")}


@pytest.mark.slow
def test_what_is_frozen_stuck_or_locked_shows_and_an_idle_daemon_writes_nothing(tmp_path):
    """Each has a home of its own, so that the time limits pass just once."""
    with ExitStack() as stack:
        homes = []
        for name in ("frozen", "stuck", "locked", "idle"):
            (tmp_path / name).mkdir()
            homes.append(stack.enter_context(closing(Product(tmp_path / name))))
            homes[-1]("add", "job", "--manual", "true")
        frozen, stuck, locked, idle = homes
        daemon = frozen.daemon()
        frozen.freeze(daemon)
        idle.daemon()
        stuck.daemon()
        (runner,) = wait_for(stuck.runners)
        processes.freeze(runner)
        frozen("run", "job")
        locked("add", "tick", "--every", "1s", "true")
        locked.daemon()
        holder = stack.enter_context(closing(sqlite3.connect(locked.home / "cronwise.db", 20)))
        holder.execute("BEGIN IMMEDIATE")

        wait_for_faults(locked, "database_locked")
        holder.rollback()
        written = modification_times(idle.home)
        wait_for_faults(stuck, "runner_stuck")
        wait_for_faults(frozen, "frozen")
        assert frozen.json("status", status=1)["daemon"]["healthy"] is False
        assert "cronwise_daemon_up 0\n" in frozen("metrics").stdout
        assert "is frozen" in frozen("list").stderr
        for view, status in (("check", 1), ("doctor", 1), ("top", 0), ("why job", 0)):
            assert "is frozen" in frozen(*view.split(), status=status).stdout
        assert modification_times(idle.home) == written
        assert idle.json("status")["daemon"]["healthy"] is True

        for pid in (daemon.pid, runner):
            os.kill(pid, signal.SIGCONT)
        frozen.wait_for_run("job", "succeeded")
        assert frozen.json("why", "job")["causes"] == ["held_up", "succeeded"]
        for each in (frozen, stuck, locked):
            wait_for_faults(each)


def test_a_stall_is_alerted_through_the_full_pool_and_a_stopping_daemon_shows(cronwise):
    cronwise.configure("""stall_after = "1s"\nworkers = 1""")
    cronwise("add", "hog", "--in", "1ms", "--priority", "high", gate("hog"))
    hook = 'echo "$CRONWISE_EVENT: $CRONWISE_REASON" >>alerts'
    cronwise("add", "job", "--in", "1ms", "--on-failure", hook, "true")
    daemon = cronwise.daemon()
    (alert,) = cronwise.wait_for_lines("alerts")
    assert alert.startswith("stalled: ") and "held by hog (1 run" in alert
    assert faults(cronwise) == ["stalled"]
    assert "stalled" in cronwise("check", "--scheduler", status=1).stdout

    daemon.terminate()
    wait_for_faults(cronwise, "stopping")
    cronwise.open_gate("hog")
    assert daemon.wait(timeout=30) == 0
    assert cronwise("check", "job", status=1).stdout == "problem: no daemon is running\n"
    cronwise("check", "nosuch", status=2)
    cronwise("check", "--max-age", "soon", status=2)


def test_a_runner_that_is_always_killed_as_it_starts_counts_as_failing(cronwise, tmp_path):
    installed = copy_code(CURRENT, tmp_path / "installation/cronwise")
    program = installed / "runner/main.py"
    whole = program.read_text()
    program.write_text("import os; os.kill(os.getpid(), 9)")
    cronwise.daemon(env={"PYTHONPATH": str(installed.parent)})
    wait_for_faults(cronwise, "runner_fails")
    program.write_text(whole)
    wait_for_faults(cronwise)
