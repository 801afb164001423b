"""A real full disk."""

import signal

import pytest

from support import processes
from support.disk import small_disk
from support.product import gate
from support.waiting import wait_for

TICK = "echo $CRONWISE_SCHEDULED_AT >>ticks"


@pytest.fixture
def disk(cronwise):
    with small_disk(cronwise, "8m") as disk:
        yield disk


def assert_each_tick_ran_once(cronwise):
    started = [run for run in cronwise.runs("tick") if run["started_at"]]
    assert {run["status"] for run in started} == {"succeeded"}
    assert cronwise.lines("ticks") == [run["scheduled_at"] for run in started]


def test_disk_fills_while_a_job_runs(cronwise, disk):
    line = f"echo a; {gate('full')}; head -c 300000 /dev/zero; {gate('freed')}; echo b; exit 7"
    cronwise("add", "job", "--in", "1ms", line)
    cronwise("add", "tick", "--every", "100ms", TICK)
    daemon = cronwise.daemon()
    cronwise.at_gate("full")
    wait_for(lambda: cronwise("logs", "job", status=None).stdout == "a\n", "the first line")
    wait_for((disk.root / "spare-room").exists)
    disk.fill()
    daemon.wait_to_say("is full")
    disk.fill()  # This also takes the space that the daemon had reserved.
    cronwise.open_gate("full")
    cronwise.at_gate("freed")
    assert processes.busiest_share(daemon.pid, *cronwise.runners()) < 0.25
    wait_for(lambda: "disk is full" in cronwise("status", status=None).stdout, "status to say so")

    disk.free()
    cronwise.open_gate("freed")
    daemon.wait_to_say("job: run 1 failed")
    cronwise.wait_for_lines("ticks", len(cronwise.lines("ticks")) + 2)
    assert daemon.stop() == 0
    assert "recovered" in daemon.log
    assert [run["exit_code"] for run in cronwise.runs("job")] == [7]
    log = cronwise("logs", "job").stdout
    assert log.startswith("a\n") and "bytes of output dropped]" in log and log.endswith("b\n")
    assert_each_tick_ran_once(cronwise)


def test_jobs_go_on_in_the_reserved_space(cronwise, disk):
    cronwise("add", "tick", "--every", "100ms", TICK)
    daemon = cronwise.daemon()
    wait_for((disk.root / "spare-room").exists)
    disk.fill()
    daemon.wait_to_say("is full")
    # Far more than fits, unless the WAL's space is used over again.
    cronwise.wait_for_lines("ticks", len(cronwise.lines("ticks")) + 25)
    disk.free()
    assert daemon.stop() == 0
    assert_each_tick_ran_once(cronwise)


def test_result_is_kept_with_a_full_disk_and_no_daemon(cronwise, disk):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; echo dropped; exit 7")
    daemon = cronwise.daemon()
    runner = processes.parent_of(cronwise.at_gate("job"))
    daemon.stop(signal.SIGKILL)
    disk.fill()
    cronwise.open_gate("job")
    processes.wait_until_gone(runner)
    disk.free()
    assert [(run["status"], run["exit_code"]) for run in cronwise.runs("job")] == [("failed", 7)]
    assert "was not kept" in cronwise("logs", "job").stderr


@pytest.mark.parametrize("new_home", [False, True], ids=["used home", "new home"])
def test_daemon_started_on_a_full_disk_waits_for_space(cronwise, disk, new_home):
    if not new_home:
        cronwise("add", "early", "--in", "1ms", "echo >>early")
    disk.fill()
    assert "is full" in cronwise("add", "refused", "--manual", "true", status=1).stderr
    daemon = cronwise.daemon(ready=False)
    daemon.wait_to_say("is full")
    assert processes.busiest_share(daemon.pid) < 0.25
    disk.free()
    daemon.wait_to_say("recovered")
    cronwise("add", "late", "--manual", "echo ran")
    assert cronwise("run", "late", "--wait").stdout == "ran\n"
    assert daemon.stop() == 0
    assert len(cronwise.lines("early")) == (0 if new_home else 1)
    cronwise("show", "refused", status=2)


def test_runner_that_dies_on_a_full_disk_is_replaced_once_there_is_space(cronwise, disk):
    cronwise("add", "job", "--manual", "echo ran")
    daemon = cronwise.daemon()
    (runner,) = wait_for(cronwise.runners)
    wait_for((disk.root / "spare-room").exists)
    (disk.root / "spare-room").rename(disk.root / "filler")
    (journal,) = disk.root.glob("runners/*.journal")
    (disk.root / "keeps-its-space").hardlink_to(journal)
    disk.fill()
    processes.kill(runner)
    daemon.wait_to_say("cannot start a runner: No space left")
    disk.free()
    assert cronwise("run", "job", "--wait").stdout == "ran\n"
