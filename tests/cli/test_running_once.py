"""`at` and `wait`, and what a waiting command says."""

import subprocess
from datetime import UTC, datetime

import pytest

from support.product import gate
from support.waiting import wait_for


def seconds_ahead(job):
    return (datetime.fromisoformat(job["at"]) - datetime.now(UTC)).total_seconds()


@pytest.mark.parametrize(
    "words",
    [
        ["now", "+", "20", "minutes", "--", "echo", "reboot"],
        ["now + 20 minutes", "echo reboot"],
        ["in", "20m", "--timeout", "1h", "echo reboot"],
    ],
)
def test_the_time_may_be_several_words_and_the_name_is_made(cronwise, words):
    job = cronwise.json("at", *words)
    assert (job["name"], job["command"]) == ("echo-reboot", "echo reboot")
    assert 900 < seconds_ahead(job) <= 1200


def test_the_command_can_be_piped_in_and_is_never_taken_from_the_time(cronwise):
    job = cronwise.json("at", "9am", "tomorrow", input="date\nuptime\n")
    assert job["command"] == "date\nuptime"
    assert "COMMAND is missing" in cronwise("at", "9am", "tomorrow", status=2).stderr
    assert "TIME is missing" in cronwise("at", "--", "echo", "reboot", status=2).stderr
    assert "needs -- before it" in cronwise("at", "now", "echo", "reboot", status=2).stderr
    assert "at in 20m" in cronwise("at", "20m", "date", status=2).stderr
    assert "'soonish' is not a time" in cronwise("at", "soonish", "date", status=2).stderr


def test_a_program_after_the_dashes_is_not_taken_for_the_name(cronwise):
    for program in ("echo", "env", "cd"):
        refusal = cronwise("add", "--in", "20m", "--", program, "reboot", status=2).stderr
        assert "cronwise at TIME" in refusal
    assert cronwise.json("list") == []
    assert "$ reboot" in cronwise("add", "--in", "20m", "--", "restart-it", "reboot").stdout
    cronwise("add", "env", "--in", "20m", "--", "date")


def test_a_queue_runs_in_order_and_wait_gives_the_first_failure(cronwise):
    cronwise.daemon()
    lines = [gate("first"), "exit 3", "exit 4", "true"]
    for number, line in enumerate(lines):
        log = f"echo {number} >>order; ({line}); s=$?; echo {number} >>order; exit $s"
        cronwise("at", "now", "--resource", "cpu", log)
    waiting = cronwise.start("wait", stderr=subprocess.PIPE, text=True)
    cronwise.at_gate("first")
    assert cronwise.lines("order") == ["0"] and waiting.poll() is None
    cronwise.open_gate("first")
    assert waiting.wait(timeout=30) == 3
    assert cronwise.lines("order") == list("00112233")
    assert [run["exit_code"] for run in cronwise.json("wait", status=3)] == [3, 4]
    cronwise("dismiss", "--all")
    assert cronwise("wait").stdout == "Nothing is left to run.\n"
    # A new job never takes over the name, and so the history, of one that is done.
    assert cronwise.json("at", "now", "echo 0")["name"] == "echo-0-2"


def test_wait_follows_a_job_through_its_retries_and_its_upstream(cronwise):
    cronwise("add", "first", "--in", "1h", "--retries", "1", "--retry-delay", "300ms", "! mkdir d")
    cronwise("add", "second", "--after", "first", "exit 5")
    assert "no daemon" in cronwise("wait", "second", status=125).stderr
    cronwise.daemon()
    waiting = cronwise.start("wait", "second", stderr=subprocess.PIPE, text=True)
    assert "The last to be due is first" in waiting.stderr.readline()
    cronwise("edit", "first", "--in", "100ms")
    assert waiting.wait(timeout=30) == 5
    assert [run["status"] for run in cronwise.runs("first")] == ["failed", "succeeded"]

    wait_for(lambda: cronwise.json("show", "first")["state"] == "done")
    assert "will never run" in cronwise("add", "third", "--after", "second", "true").stderr
    assert "will never run" not in cronwise("edit", "second", "--timeout", "1h").stderr


def test_pausing_everything_spares_a_queue_and_warns_of_a_reminder(cronwise):
    cronwise.daemon()
    cronwise("at", "now", "--name", "step-1", "--resource", "cpu", gate("first"))
    cronwise("at", "now", "--name", "step-2", "--resource", "cpu", "exit 3")
    cronwise("at", "in 1h", "--name", "reminder", "true")
    cronwise.at_gate("first")
    said = cronwise("pause", "--all", "--for", "2h").stderr
    assert "Left out step-1 and step-2" in said and "only run of reminder" in said
    cronwise.open_gate("first")
    cronwise("wait", "step-*", status=3)
    assert "has not run" in cronwise("wait", "reminder", status=125).stderr


def test_wait_gives_a_recurring_jobs_last_result_and_not_a_paused_slot(cronwise):
    cronwise.daemon()
    cronwise("add", "job", "--every", "1h", "exit 4")
    cronwise("run", "job", "--wait", status=4)
    cronwise("pause", "job")
    cronwise("edit", "job", "--every", "200ms")  # Only now, so that the pause overtakes no slot.
    wait_for(lambda: any(run["cause"] == "paused" for run in cronwise.runs("job")))
    cronwise("wait", "job", status=4)


def test_run_wait_says_what_holds_it_up(cronwise):
    daemon = cronwise.daemon()
    cronwise("at", "now", "--resource", "disk", gate("holder"))
    cronwise.at_gate("holder")
    cronwise("add", "job", "--manual", "--resource", "disk", "true")
    waiting = cronwise.start("run", "job", "--wait", stderr=subprocess.PIPE, text=True)
    said = waiting.stderr.readline()
    assert "of job waits for" in said and "disk" in said
    cronwise.open_gate("holder")
    assert waiting.wait(timeout=30) == 0 and daemon.poll() is None
