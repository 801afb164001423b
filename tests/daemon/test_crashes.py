"""A job outlives its daemon, and a run whose runner dies is lost without overlapping the next."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import processes
from support.product import gate
from support.release import CURRENT, copy_code
from support.waiting import need, unavailable, wait_for

STORY = f"echo a; {gate('job')}; echo b; exit 7"


def start_story(cronwise, *flags):
    """Returns the daemon and the job's shell, once that has printed its first line."""
    cronwise("add", "job", "--in", "1ms", STORY)
    return cronwise.daemon(*flags), cronwise.at_gate("job")


def assert_story_is_whole(cronwise):
    (run,) = cronwise.runs("job")
    assert (run["status"], run["exit_code"], run["attempt"]) == ("failed", 7, 1)
    assert cronwise("logs", "job").stdout == "a\nb\n"
    assert len(cronwise.lines("job.pid")) == 1


def test_daemon_restarted_before_the_job_ends(cronwise):
    first, _ = start_story(cronwise)
    first.stop(signal.SIGKILL)
    second = cronwise.daemon()
    cronwise.open_gate("job")
    second.wait_to_say("run 1 failed")
    assert_story_is_whole(cronwise)


@pytest.mark.parametrize("restarted", [True, False])
def test_job_ends_while_there_is_no_daemon(cronwise, restarted):
    first, shell = start_story(cronwise)
    runner = processes.parent_of(shell)
    first.stop(signal.SIGKILL)
    cronwise.open_gate("job")
    processes.wait_until_gone(runner)
    if restarted:
        cronwise.daemon().wait_to_say("run 1 failed")
    assert_story_is_whole(cronwise)
    assert len(list(cronwise.home.glob("runners/*.journal"))) == int(restarted)


def test_next_daemon_starts_no_overlapping_run(cronwise):
    cronwise("add", "job", "--every", "200ms", gate("job"))
    first = cronwise.daemon()
    cronwise.at_gate("job")
    first.stop(signal.SIGKILL)
    cronwise.daemon().wait_to_say("the previous run was still running", times=3)
    assert len(cronwise.lines("job.pid")) == 1
    cronwise.open_gate("job")
    cronwise.at_gate("job", arrival=2)


def test_next_daemon_counts_the_job_for_its_pool_and_can_kill_it(cronwise):
    first, shell = start_story(cronwise)
    first.stop(signal.SIGKILL)
    second = cronwise.daemon("--workers", "1")
    cronwise("add", "other", "--in", "1ms", "true")
    second.wait_to_say("other: run 2 queued")
    assert cronwise.runs("other")[0]["status"] == "queued"
    cronwise("kill", "job")
    second.wait_to_say("other: run 2 succeeded")
    assert not processes.is_alive(shell)
    assert cronwise.runs("job")[0]["status"] == "cancelled"


def test_timeout_holds_without_a_daemon(cronwise):
    cronwise("add", "job", "--in", "1ms", "--timeout", "2s", gate("job"))
    daemon = cronwise.daemon()
    shell = cronwise.at_gate("job")
    daemon.stop(signal.SIGKILL)
    processes.wait_until_gone(shell)
    assert cronwise.wait_for_run("job", "timed_out")["signal"] == signal.SIGTERM


@pytest.mark.parametrize("daemon_too", [True, False], ids=["with daemon", "runner alone"])
@pytest.mark.parametrize(
    "body",
    [
        gate("job"),
        f"trap '' TERM; {gate('job')}",
        f"timeout 600 sh -c 'trap \"\" TERM; {gate('job')}' & {gate('leader')}",
    ],
    ids=["plain", "ignores TERM", "leader gone"],
)
def test_lost_run_does_not_overlap_the_next(cronwise, body, daemon_too):
    # Every process of a run shares its lock, so a survivor makes the next run say so.
    line = f"exec 9>lock 2>/dev/null; flock -n 9 || echo overlap >>verdict; echo a; {body}"
    need("flock")
    cronwise("add", "job", "--every", "200ms", "--kill-after", "500ms", line)
    daemon = cronwise.daemon()
    shell = cronwise.at_gate("job")
    wait_for(lambda: [log for log in cronwise.home.glob("logs/1/*.log") if log.stat().st_size])
    (runner,) = cronwise.runners()
    processes.freeze(runner)
    if "leader" in body:
        processes.kill(cronwise.at_gate("leader"))
    if daemon_too:
        daemon.stop(signal.SIGKILL)
    processes.kill(runner)
    if daemon_too:
        daemon = cronwise.daemon()

    cronwise.at_gate("job", arrival=2)
    assert not processes.is_alive(shell)
    assert cronwise.lines("verdict") == []
    (lost,) = cronwise.json("runs", "--status", "lost")
    assert "runner died" in lost["reason"]
    assert cronwise("logs", "--run", str(lost["id"])).stdout == "a\n"


def test_commands_declare_a_run_lost_when_no_daemon_comes_back(cronwise):
    daemon, shell = start_story(cronwise)
    processes.kill(daemon.pid, processes.parent_of(shell))
    assert cronwise.wait_for_run("job", "lost")["exit_code"] is None
    assert not processes.is_alive(shell)


def test_job_is_found_when_its_runner_died_before_noting_its_pid(cronwise):
    daemon, shell = start_story(cronwise)
    (path,) = cronwise.home.glob("runners/*.journal")
    wait_for(lambda: b'["spawned"' in path.read_bytes())
    processes.kill(daemon.pid, processes.parent_of(shell))
    path.write_bytes(path.read_bytes().partition(b'["spawned"')[0] + b'["spaw')
    cronwise.daemon().wait_to_say("run 1 lost")
    assert not processes.is_alive(shell)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGCONT], ids=["dies", "goes on"])
def test_daemon_killed_between_claim_and_spawn_loses_nothing(cronwise, fate):
    first = cronwise.daemon()
    (runner,) = wait_for(cronwise.runners)
    processes.freeze(runner)
    cronwise("add", "job", "--in", "1ms", STORY)
    first.wait_to_say("run 1 started")
    first.stop(signal.SIGKILL)
    second = cronwise.daemon()
    assert cronwise.lines("job.pid") == []
    cronwise.open_gate("job")
    os.kill(runner, fate)
    second.wait_to_say("run 1 failed")
    assert_story_is_whole(cronwise)


@pytest.mark.slow
def test_kills_at_random_moments_neither_lose_nor_repeat_a_slot(cronwise):
    flags = ["--every", "100ms", "--catch-up", "all", "--overlap", "queue"]
    for name in ("one", "two", "three"):
        cronwise("add", name, *flags, "echo $CRONWISE_RUN_ID >>ran")
    moments = random.Random(1)
    for _ in range(8):
        daemon = cronwise.daemon("--workers", "2")
        time.sleep(moments.uniform(0, 0.15))
        daemon.stop(signal.SIGKILL)
    wait_for(lambda: not cronwise.processes(), "the runners to finish")

    runs = cronwise.runs()
    assert {run["status"] for run in runs} <= {"succeeded", "queued", "missed", "skipped"}
    succeeded = [run["id"] for run in runs if run["status"] == "succeeded"]
    assert succeeded and sorted(map(int, cronwise.lines("ran"))) == succeeded
    unaccounted = "(max(last_slot) - min(slot)) / 100 + 1 - sum(slots)"
    assert cronwise.sql(f"SELECT {unaccounted} FROM runs GROUP BY job_id") == [(0,)] * 3


def test_run_from_another_boot_is_lost_and_its_pid_is_left_alone(cronwise):
    daemon, shell = start_story(cronwise)
    processes.kill(daemon.pid, processes.parent_of(shell))
    (path,) = cronwise.home.glob("runners/*.journal")
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    path.write_bytes(path.read_bytes().replace(boot, b"an earlier boot"))
    cronwise.daemon().wait_to_say("run 1 lost")
    assert "machine or container stopped" in cronwise.runs("job")[0]["reason"]
    assert processes.is_alive(shell)  # After a real reboot, that pid would be another process's.


def test_a_lost_run_ends_at_its_last_sign_of_life_and_not_after_the_downtime(cronwise):
    daemon, shell = start_story(cronwise)
    wait_for(lambda: list(cronwise.home.glob("logs/1/*.log")), "its first output")
    processes.kill(daemon.pid, processes.parent_of(shell), shell)
    cronwise.sql("UPDATE runs SET started_at = started_at - 15 * 3600 * 1000")
    ((started_at,),) = cronwise.sql("SELECT started_at FROM runs")
    (journal,), (log,) = cronwise.home.glob("runners/*.journal"), cronwise.home.glob("logs/1/*.log")
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    journal.write_bytes(journal.read_bytes().replace(boot, b"an earlier boot"))
    for path, seconds in ((journal, 280), (log, 300)):
        os.utime(path, ns=((started_at + seconds * 1000) * 10**6,) * 2)
    cronwise.daemon().wait_to_say("run 1 lost after 5m")
    assert cronwise.sql("SELECT finished_at - started_at FROM runs") == [(300_000,)]


def test_run_is_lost_when_its_container_stops(cronwise):
    container = [need("unshare"), "-r", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        unavailable("pid namespaces are not allowed here")
    cronwise("add", "job", "--in", "1ms", STORY)
    first = cronwise.daemon(prefix=container)
    cronwise.at_gate("job")
    first.stop(signal.SIGKILL)
    wait_for(lambda: not cronwise.processes())
    cronwise.daemon(prefix=container).wait_to_say("the machine or container stopped")
    assert [run["status"] for run in cronwise.runs("job")] == ["lost"]


def test_results_survive_the_change_to_a_fresh_runner(cronwise):
    script = """if True:
        import sys
        from cronwise.daemon import __main__, runner_supervisor
        runner_supervisor.RUNS_PER_RUNNER = 2
        sys.argv[1:] = ['{"workers": null, "drain": 30000, "log_format": "text"}']
        sys.exit(__main__.main(__main__.serve))
    """
    cronwise("add", "job", "--in", "1ms", STORY)
    cronwise("add", "tick", "--every", "100ms", "echo $CRONWISE_RUN_ID $PPID >>ticks")
    daemon = cronwise.daemon(prefix=[sys.executable, "-c", script])
    cronwise.at_gate("job")
    wait_for(lambda: len({line.split()[1] for line in cronwise.lines("ticks")}) >= 3)
    cronwise.open_gate("job")
    assert daemon.stop() == 0

    assert_story_is_whole(cronwise)
    started = [run for run in cronwise.runs("tick") if run["started_at"]]
    assert {run["status"] for run in started} == {"succeeded"}
    assert [int(line.split()[0]) for line in cronwise.lines("ticks")] == [r["id"] for r in started]


def test_runner_that_cannot_start_is_reported_and_costs_no_run(cronwise):
    copy = cronwise.scratch / "half-upgraded"
    copy_code(CURRENT, copy / "cronwise")
    program = copy / "cronwise/runner/main.py"
    whole = program.read_text()
    program.write_text("raise ImportError")
    cronwise.env["PYTHONPATH"] = str(copy)
    cronwise("add", "job", "--manual", STORY)
    assert "cannot start a runner" in cronwise("run", "job", status=1).stderr

    daemon = cronwise.daemon()
    daemon.wait_to_say("its runner fails")
    wait_for(lambda: "runner cannot start" in cronwise("status", status=None).stdout, "status")
    assert processes.busiest_share(daemon.pid) < 0.25
    cronwise.open_gate("job")
    program.write_text(whole)
    daemon.wait_to_say("run 1 failed")
    assert_story_is_whole(cronwise)
