"""Starting and stopping runs by hand, with and without a daemon."""

import os
import signal
import subprocess

import pytest

from support import processes
from support.product import gate
from support.waiting import wait_for

either_way = pytest.mark.parametrize("with_daemon", [True, False], ids=["daemon", "in place"])


def start_waiting(cronwise, with_daemon, line, *options):
    """Returns a `run --wait` of a new job, and the job's shell once it is at its gate."""
    cronwise("add", "job", "--manual", *options, line)
    if with_daemon:
        cronwise.daemon()
    waiting = cronwise.start("run", "job", "--wait", stdout=subprocess.PIPE, process_group=0)
    return waiting, cronwise.at_gate("job")


def test_run_with_a_daemon_returns_at_once_and_leaves_the_schedule(cronwise):
    before = cronwise.json("add", "job", "--every", "1h", gate("job"))["next_run_at"]
    daemon = cronwise.daemon()
    assert "Queued run 1" in cronwise("run", "job").stdout
    assert processes.parent_of(processes.parent_of(cronwise.at_gate("job"))) == daemon.pid
    assert "still running" in cronwise("run", "job", status=1).stderr
    cronwise.open_gate("job")
    assert cronwise.wait_for_run("job", "succeeded")["trigger"] == "manual"
    assert cronwise.json("show", "job")["next_run_at"] == before


@either_way
def test_wait_streams_the_output_and_exits_as_the_job_does(cronwise, with_daemon):
    waiting, _ = start_waiting(cronwise, with_daemon, f"echo a; {gate('job')}; echo b; exit 7")
    os.set_blocking(waiting.stdout.fileno(), False)
    assert wait_for(waiting.stdout.read, "the first line") == b"a\n"
    cronwise.open_gate("job")
    assert waiting.wait(timeout=30) == 7
    assert waiting.stdout.read() == b"b\n"
    assert [run["exit_code"] for run in cronwise.runs("job")] == [7]


@either_way
def test_exit_statuses_of_a_timeout_and_a_signal(cronwise, with_daemon):
    cronwise("add", "slow", "--manual", "--timeout", "100ms", "sleep 600")
    cronwise("add", "shot", "--manual", "echo last words; kill -USR1 $$")
    if with_daemon:
        cronwise.daemon()
    assert "timed out" in cronwise("run", "slow", "--wait", status=124).stderr
    run = cronwise.json("run", "shot", "--wait", status=128 + signal.SIGUSR1)
    assert (run["status"], run["signal"]) == ("failed", signal.SIGUSR1)


@either_way
def test_wait_exits_125_when_the_run_is_lost(cronwise, with_daemon):
    waiting, shell = start_waiting(cronwise, with_daemon, gate("job"))
    processes.kill(processes.parent_of(shell))
    assert waiting.wait(timeout=30) == 125
    assert not processes.is_alive(shell)


@either_way
def test_ctrl_c_stops_the_run(cronwise, with_daemon):
    waiting, shell = start_waiting(cronwise, with_daemon, gate("job"))
    os.killpg(waiting.pid, signal.SIGINT)
    assert waiting.wait(timeout=30) == 128 + signal.SIGTERM
    assert not processes.is_alive(shell)
    assert [run["status"] for run in cronwise.runs("job")] == ["cancelled"]


def test_wait_sees_the_run_through_when_the_daemon_dies(cronwise):
    waiting, _ = start_waiting(cronwise, True, f"{gate('job')}; exit 7")
    processes.kill(cronwise.json("status")["daemon"]["pid"])
    cronwise.open_gate("job")
    assert waiting.wait(timeout=30) == 7


def test_run_in_place_does_not_overlap_one_whose_command_was_killed(cronwise):
    waiting, _ = start_waiting(cronwise, False, f"{gate('job')}; exit 7")
    processes.kill(waiting.pid)
    assert "still running" in cronwise("run", "job", status=125).stderr
    cronwise.open_gate("job")
    assert cronwise.wait_for_run("job", "failed")["exit_code"] == 7
    assert len(cronwise.lines("job.pid")) == 1


def test_run_in_place_works_off_the_queue_that_a_daemon_left(cronwise):
    line = f"{gate('job')}; echo $CRONWISE_RUN_ID | tee -a order"
    cronwise("add", "job", "--manual", "--overlap", "queue", line)
    daemon = cronwise.daemon("--drain", "0")
    cronwise("run", "job")
    cronwise("run", "job")
    cronwise.at_gate("job")
    assert daemon.stop() == 0
    waiting = cronwise.start("run", "job", stdout=subprocess.PIPE)
    cronwise.open_gate("job")
    assert waiting.communicate(timeout=30)[0] == b"3\n"
    assert cronwise.lines("order") == ["1", "2", "3"]


@either_way
def test_kill_stops_the_run_and_the_job_stays(cronwise, with_daemon):
    line = f"trap '' TERM; {gate('job')}"
    waiting, shell = start_waiting(cronwise, with_daemon, line, "--kill-after", "200ms")
    assert "run 1 of job" in cronwise("kill", "job").stdout
    assert waiting.wait(timeout=30) == 128 + signal.SIGKILL
    assert not processes.is_alive(shell)
    assert "killed by" in cronwise.wait_for_run("job", "cancelled")["reason"]
    assert "is not running" in cronwise("kill", "job", status=1).stderr
    assert cronwise.json("show", "job")["state"] == "active"


def test_kill_of_one_run_spares_the_others(cronwise):
    cronwise("add", "job", "--manual", "--overlap", "allow", "--max-running", "3", gate("job"))
    daemon = cronwise.daemon("--workers", "2")
    for _ in range(3):
        cronwise("run", "job")
    cronwise.at_gate("job", arrival=2)
    cronwise("kill", "--run", "3")
    cronwise("kill", "--run", "1")
    daemon.wait_to_say("run 1 cancelled")
    cronwise.open_gate("job")
    daemon.wait_to_say("run 2 succeeded")
    assert [run["status"] for run in cronwise.runs()] == ["cancelled", "succeeded", "cancelled"]
    assert len(cronwise.lines("job.pid")) == 2


def test_kill_that_overtakes_the_start_keeps_the_job_from_starting(cronwise):
    cronwise("add", "job", "--manual", "sleep 600")
    daemon = cronwise.daemon()
    (runner,) = wait_for(cronwise.runners)
    processes.freeze(runner)
    cronwise("run", "job")
    daemon.wait_to_say("run 1 started")
    assert "Stopping run 1" in cronwise("kill", "job").stdout
    os.kill(runner, signal.SIGCONT)
    daemon.wait_to_say("run 1 cancelled")
    assert cronwise.runs("job")[0]["started_at"] is None


@pytest.mark.parametrize(("flags", "status"), [([], 7), (["--kill"], 128 + signal.SIGTERM)])
def test_cancel_lets_a_run_finish_unless_told_to_kill(cronwise, flags, status):
    waiting, shell = start_waiting(cronwise, True, f"{gate('job')}; exit 7")
    cronwise("cancel", "job", *flags)
    if flags:
        processes.wait_until_gone(shell)
    cronwise.open_gate("job")
    assert waiting.wait(timeout=30) == status


def test_remove_ends_a_running_job_and_leaves_no_log(cronwise):
    line = f"trap '' TERM; echo a; {gate('job')}"
    waiting, shell = start_waiting(cronwise, True, line, "--kill-after", "1h")
    cronwise("remove", "job", "--yes")
    assert not processes.is_alive(shell)
    assert waiting.wait(timeout=30) in (125, 128 + signal.SIGKILL)
    assert cronwise.runs() == [] and list(cronwise.home.glob("logs/*")) == []
    cronwise("add", "other", "--manual", "echo ran")
    assert cronwise("run", "other", "--wait").stdout == "ran\n"


@either_way
def test_replacing_run_starts_only_once_the_old_one_has_gone(cronwise, with_daemon):
    line = f"echo start >>order; trap 'sleep 0.3; echo end >>order; exit 0' TERM; {gate('job')}"
    old, _ = start_waiting(cronwise, with_daemon, line, "--overlap", "replace")
    new = cronwise.start("run", "job", "--wait")
    cronwise.at_gate("job", arrival=2)
    assert cronwise.lines("order") == ["start", "end", "start"]
    cronwise.open_gate("job")
    assert (old.wait(timeout=30), new.wait(timeout=30)) == (128 + signal.SIGTERM, 0)
    assert cronwise.runs("job")[0]["reason"] == "replaced by a newer run"
