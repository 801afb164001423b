"""Starting, signalling and stopping the daemon, and what it prints and leaves."""

import fcntl
import json
import os
import signal
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from support import processes
from support.fake_clock import FakeClock
from support.product import gate
from support.waiting import need, wait_for


def busy_daemon(cronwise, *flags, line=None):
    """Returns the daemon, and the shell of a job that it is running."""
    cronwise("add", "job", "--in", "1ms", line or f"{gate('job')}; exit 7")
    return cronwise.daemon(*flags), cronwise.at_gate("job")


def test_second_daemon_refuses_and_the_first_is_unharmed(cronwise):
    first = cronwise.daemon()
    refusal = cronwise("daemon", status=1).stderr
    assert "already running" in refusal and f"pid {first.pid}" in refusal
    cronwise("add", "job", "--in", "1ms", "true")
    first.wait_to_say("run 1 succeeded")
    assert cronwise.json("status")["daemon"]["pid"] == first.pid
    first.stop(signal.SIGKILL)
    assert cronwise.json("status", status=3)["daemon"] is None


def test_commands_and_results_wake_the_daemon(cronwise):
    # Its timers are set to an hour, so only a wake-up can make it react.
    script = """if True:
        import sys
        from cronwise.daemon import __main__, loop, maintenance
        loop._LONGEST_WAIT = maintenance._PRUNE_INTERVAL = 3600
        sys.argv[1:] = ['{"workers": null, "drain": 0, "log_format": "text"}']
        sys.exit(__main__.main(__main__.serve))
    """
    daemon = cronwise.daemon(prefix=[sys.executable, "-c", script])
    cronwise("add", "job", "--every", "1h", "true")
    daemon.wait_to_say("job: added")
    cronwise("edit", "job", "--in", "1ms")
    daemon.wait_to_say("run 1 succeeded")


def test_deleted_wake_up_fifo_only_delays_and_is_made_again(cronwise):
    daemon = cronwise.daemon()
    (cronwise.home / "wake").unlink()
    cronwise("add", "job", "--in", "1ms", "true")
    daemon.wait_to_say("run 1 succeeded")
    wait_for((cronwise.home / "wake").is_fifo)


@pytest.mark.parametrize("name", ["daemon.lock", "cronwise.db", ""], ids=str)
def test_busy_daemon_exits_when_its_files_are_deleted(cronwise, name):
    cronwise("add", "tick", "--every", "100ms", "true")
    daemon = cronwise.daemon()
    (cronwise.home / name).rename(cronwise.scratch / "moved away")
    assert daemon.wait(timeout=30) == 1
    assert "was deleted or replaced" in daemon.log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_drain_waits_for_running_jobs_and_keeps_queued_runs(cronwise, number):
    daemon, _ = busy_daemon(cronwise, "--workers", "1")
    cronwise("add", "next", "--in", "1ms", "true")
    daemon.wait_to_say("run 2 queued")
    daemon.send_signal(number)
    daemon.wait_to_say("waiting up to 30s for 1 running job")
    cronwise.open_gate("job")
    assert daemon.wait(timeout=20) == 0
    assert cronwise.sql("SELECT status FROM runs ORDER BY id") == [("failed",), ("queued",)]
    cronwise.daemon().wait_to_say("run 2 succeeded")


@pytest.mark.parametrize("drain", ["0", "300ms"])
def test_jobs_that_outlast_the_drain_are_left_to_the_runner(cronwise, drain):
    daemon, shell = busy_daemon(cronwise, "--drain", drain)
    assert daemon.stop() == 0
    assert "1 job still running, left to the runner" in daemon.log
    assert processes.is_alive(shell)
    cronwise.open_gate("job")
    assert cronwise.wait_for_run("job", "failed")["exit_code"] == 7


def test_second_signal_kills_even_a_job_that_ignores_term(cronwise):
    daemon, shell = busy_daemon(cronwise, "--drain", "1h", line=f"trap '' TERM; {gate('job')}")
    daemon.terminate()
    daemon.wait_to_say("A second signal kills them")
    assert daemon.stop() == 0
    assert not processes.is_alive(shell)
    (run,) = cronwise.runs("job")
    assert (run["status"], run["signal"]) == ("cancelled", signal.SIGKILL)


def test_one_signal_that_arrives_twice_is_not_a_second_one(cronwise):
    daemon, _ = busy_daemon(cronwise)
    processes.freeze(daemon.pid)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
        daemon.send_signal(number)
    daemon.wait_to_say("stopping")
    cronwise.open_gate("job")
    assert daemon.wait(timeout=20) == 0
    assert cronwise.runs("job")[0]["exit_code"] == 7


def test_hup_reads_the_settings_again_and_keeps_them_if_they_are_bad(cronwise):
    cronwise.configure("workers = 1")
    daemon, _ = busy_daemon(cronwise)
    cronwise("add", "next", "--in", "1ms", "true")
    daemon.wait_to_say("run 2 queued")
    cronwise.configure("workers = 'many'")
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_to_say("kept its settings")
    assert "run 2 started" not in daemon.log
    cronwise.configure("workers = 2")
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_to_say("run 2 succeeded")
    assert cronwise.json("status")["daemon"]["workers"] == 2


def test_closing_its_terminal_stops_the_daemon_but_not_the_job(cronwise):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; exit 7")
    window, terminal = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    daemon = cronwise.start("daemon", "--drain", "0", prefix=[need("setsid"), "-c"], **streams)
    os.close(terminal)
    cronwise.at_gate("job")
    os.close(window)
    assert daemon.wait(timeout=20) == 0
    cronwise.open_gate("job")
    assert cronwise.wait_for_run("job", "failed")["exit_code"] == 7


def test_json_log_is_json_on_every_line(cronwise):
    daemon, _ = busy_daemon(cronwise, "--log-format", "json")
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_to_say("daemon.reloaded")
    daemon.terminate()
    daemon.wait_to_say("daemon.stopping")
    cronwise.open_gate("job")
    assert daemon.wait(timeout=20) == 0
    events = {line["event"]: line for line in map(json.loads, daemon.log.splitlines())}
    assert {"daemon.started", "run.queued", "run.started", "daemon.stopped"} <= events.keys()
    assert events["run.failed"].items() >= {"job": "job", "run": 1, "exit_code": 7}.items()


@pytest.mark.parametrize("reader", ["asleep", "gone", "never there"])
def test_jobs_run_whatever_becomes_of_the_daemons_output(cronwise, reader):
    cronwise("add", "t" * 100, "--every", "100ms", "echo >>ticks")
    closed = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"] if reader == "never there" else []
    daemon = cronwise.start("daemon", prefix=closed, stdout=subprocess.PIPE)
    capacity = fcntl.fcntl(daemon.stdout, fcntl.F_SETPIPE_SZ, 4096)
    if reader == "gone":
        daemon.stdout.close()
    cronwise.wait_for_lines("ticks", capacity // 400 + 3)  # Each run makes three lines of over 130.
    assert processes.busiest_share(daemon.pid) < 0.25
    daemon.terminate()
    assert daemon.wait(timeout=20) == 0


def test_files_are_private_whatever_the_umask(cronwise):
    daemon = cronwise.daemon(umask=0)
    cronwise("add", "job", "--in", "1ms", "echo secret")
    daemon.wait_to_say("run 1 succeeded")
    paths = [cronwise.home, *cronwise.home.rglob("*")]
    assert {"cronwise.db", "cronwise.db-wal", "1.log", "wake"} <= {path.name for path in paths}
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in paths}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in paths}


def test_idle_daemon_sleeps_and_a_clean_stop_leaves_nothing(cronwise):
    cronwise("add", "later", "--every", "1h", "true")
    cronwise("add", "job", "--in", "1ms", "true")
    daemon = cronwise.daemon()
    daemon.wait_to_say("run 1 succeeded")
    pids = [daemon.pid, *cronwise.runners()]

    def wake_ups():
        return sum(int(processes.status(pid)["voluntary_ctxt_switches"]) for pid in pids)

    def sleeps_for_a_second():
        before = wake_ups()
        return processes.busiest_share(*pids) < 0.02 and wake_ups() - before <= 2

    wait_for(sleeps_for_a_second, "a quiet second")
    assert daemon.stop() == 0
    wait_for(lambda: not cronwise.processes(), "every process to end")
    cronwise("list")
    assert list(cronwise.home.glob("runners/*")) == []


def test_live_daemon_notices_a_jump_of_the_wall_clock(cronwise, request):
    clock = FakeClock(cronwise.scratch)
    cronwise("add", "hourly", "--every", "1h", "true")
    daemon = cronwise.daemon(env=clock.env)
    for name in ("faketime_shm", "sem.faketime_sem"):  # The library leaves them after an exec.
        request.addfinalizer(partial(Path(f"/dev/shm/{name}_{daemon.pid}").unlink, missing_ok=True))
    clock.step(150 * 60)
    daemon.wait_to_say("succeeded")
    daemon.wait_to_say("clock stepped: forward by 2h 30m")
    assert daemon.stop() == 0
    story = [(run["status"], run["trigger"], run["count"]) for run in cronwise.runs("hourly")]
    assert story == [("missed", "schedule", 1), ("succeeded", "catch_up", 1)]
