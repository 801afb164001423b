from pathlib import Path

import pytest

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.time.instants import format_instant
from cronwise.core.time.parsing import parse_time
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.insight.why.slots import explain
from cronwise.operations.jobs.define import edit_job
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs
from cronwise.operations.runs.dead_letters import retry_run
from support.rig import instant


@pytest.fixture
def daemon(rig):
    rig.show_a_daemon()


def why(rig, at=None, job="job"):
    when = at and parse_time(at, "UTC", rig.now, past=True)
    story = explain(rig.space, rig.space.job(job), when)
    return story.causes, " ".join(story.sentences)


def note(rig, kind, **detail):
    """What the daemon's loop records, which the rig does not run."""
    with rig.space.change() as now:
        rig.space.store.events.add(now, kind, **detail)


@pytest.mark.one_machine_only("a cluster's answer also names the worker")
def test_a_night_asleep_a_busy_pool_and_a_retry(rig, daemon):
    rig.configure(workers=1)
    rig.add("job", cron="0 2 * * *", retries=1)
    rig.add("hog", cron="0 1 * * *")
    rig.jump("2027-01-04T08:52:00Z")
    note(rig, "machine.woke", since=format_instant(instant("2027-01-03T23:41:00Z")))
    rig.live("4m", finishing=False)
    rig.finish("hog")
    rig.finish(exit_code=1)
    assert "Attempt 2 is due at 08:56" in why(rig)[1]
    rig.live("1m")
    assert why(rig) == (
        ["asleep", "caught_up", "no_worker", "succeeded"],
        "Due 02:00. The machine was asleep 23:41-08:52. "
        "Caught up at 08:52, waited 4m for a free worker. "
        "Attempt 1 exited 1; attempt 2 succeeded. Next due Tue 5 Jan 02:00, in 17h 3m.",
    )


def test_a_daemon_that_was_down_and_one_that_still_is(rig):
    rig.add("job", cron="@hourly")
    note(rig, "daemon.started")
    rig.live("10m")
    note(rig, "daemon.stopped")
    rig.jump("3h")
    causes, story = why(rig)
    assert causes == ["daemon_down"] and "Due 03:00. No daemon is running: it was stopped" in story
    note(rig, "daemon.started")
    rig.finish_everything()
    causes, story = why(rig, "02:00")
    assert causes[:2] == ["daemon_down", "missed"]
    assert "not running 00:10-03:10. It was missed, with 1 other slot" in story


@pytest.mark.one_machine_only("a cluster's answer also names the worker")
@pytest.mark.parametrize("exit_code, status", [(3, "failed"), (0, "succeeded")])
def test_a_run_that_a_shutdown_ended_and_the_night_after(rig, daemon, exit_code, status):
    rig.add("job", cron="0 1 * * *")
    rig.add("later", cron="0 3 * * *")
    note(rig, "daemon.started")
    rig.live("70m", finishing=False)
    note(rig, "daemon.stopped", during="shutdown")
    rig.finish("job", exit_code=exit_code, stopped="shutdown", duration=600_000)
    rig.jump("2027-01-04T09:00:00Z")
    note(rig, "daemon.started", booted_at="2027-01-04T08:00:00Z")
    rig.finish_everything()

    run = run_to_json(rig.runs("job")[0])
    assert (run["status"], run["exit_code"], run["cause"]) == (status, exit_code, "shutdown")
    causes, story = why(rig)
    assert causes == [status, "shutdown", "daemon_down", "machine_off"]
    assert (
        f"It was told to stop, as the machine was shutting down, and {status} after 10m "
        f"(exit {exit_code}). The machine was off 01:10-08:00."
    ) in story
    off = "The machine was off 01:10-08:00. The daemon only started at 09:00. Caught up"
    assert off in why(rig, job="later")[1]


def test_a_logout_is_not_taken_for_a_machine_that_was_off(rig, daemon):
    rig.add("job", cron="0 3 * * *")
    note(rig, "daemon.started")
    note(rig, "daemon.stopped", during="logout")
    rig.jump("4h")
    note(rig, "daemon.started", booted_at="2027-01-01T00:00:00Z")
    rig.finish_everything()
    causes, story = why(rig)
    assert "machine_off" not in causes and "not running 00:00-04:00, after a logout" in story


def test_a_run_that_the_kernel_killed_for_its_memory(rig, daemon):
    rig.add("job", cron="@hourly")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=137, stopped="memory", duration=2000)
    causes, story = why(rig)
    assert causes == ["failed", "out_of_memory"]
    assert "It ran out of memory after 2" in story and "137" not in story


def test_who_paused_or_cancelled_it_and_when(rig, daemon):
    rig.add("job", cron="@hourly")
    rig.space.actor = "ada"
    rig.live("20m")
    pause_jobs(rig.space, ["job"], None)
    rig.live("2h")
    assert why(rig)[0] == ["paused"]
    resume_jobs(rig.space, ["job"])
    rig.live("1h")
    assert why(rig)[0] == ["succeeded"]
    assert "paused by ada at 00:20. So it was skipped" in why(rig, "02:00")[1]
    cancel_jobs(rig.space, ["job"], kill=False)
    rig.live("1h")
    assert why(rig, "04:00")[0] == ["cancelled"]


@pytest.mark.parametrize(("overlap", "cause"), [("skip", "overlap"), ("queue", "behind")])
def test_the_run_before_is_still_running(rig, daemon, overlap, cause):
    rig.add("job", cron="@hourly", overlap=overlap)
    rig.live("2h", finishing=False)
    causes, story = why(rig)
    assert causes == [cause] and "Run 1 is still running, since 01:00" in story
    assert why(rig, "1am")[0] == ["running"]


def test_an_open_breaker(rig, daemon):
    rig.add("job", cron="@hourly", break_after=1, break_for="1d")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    rig.live("1h")
    causes, story = why(rig)
    assert causes == ["breaker_open"] and "opened at 01:00, as 1 run failed in a row" in story


@pytest.mark.one_machine_only("a cluster gives the cause queue, not no_worker")
def test_a_run_that_waits_now(rig, daemon):
    rig.configure(workers=1)
    rig.add("hog", cron="@hourly", priority="high")
    rig.add("job", cron="@hourly", when="online")
    rig.live("1h", finishing=False)
    rig.end_tasks(exit_code=1)
    assert why(rig)[0] == ["condition"]
    rig.live("1s", finishing=False)
    rig.end_tasks()
    assert why(rig)[0] == ["condition", "no_worker"]


def test_times_that_have_no_row(rig, daemon):
    rig.configure(keep_runs=1)
    rig.add("job", cron="0 2 * * 1-5")
    assert why(rig)[0] == ["not_due"]
    rig.live("7d5h")
    rig.prune()
    causes, story = why(rig, "sat 02:00")
    assert causes == ["not_scheduled"] and "Fri 8 Jan 02:00 and 02:00" in story
    assert why(rig, "tue 02:00")[0] == ["pruned"]
    assert why(rig, "02:00")[0] == ["succeeded"]
    assert why(rig, "tomorrow 2am")[0] == ["not_due"]
    assert why(rig, "1 Jan 02:00")[0] == ["not_added"]


@pytest.mark.one_machine_only("a cluster's daemon says in its node that it is stopping")
def test_a_short_restart_does_not_hide_a_long_wait(rig, daemon):
    rig.configure(workers=1)
    rig.add("hog", cron="@hourly", priority="high")
    rig.add("job", cron="@hourly")
    rig.live("70m", finishing=False)
    note(rig, "daemon.stopping")
    assert why(rig)[0] == ["daemon_down"]
    rig.jump("1m")
    note(rig, "daemon.started")
    rig.finish_everything()
    assert "not running 01:10-01:11. Waited 10m for a free worker" in why(rig)[1]


def test_a_stall_that_left_no_event_is_still_told(rig, daemon):
    rig.add("job", cron="@hourly")
    rig.jump("1h20s")
    rig.finish_everything()
    assert "only saw it at 01:00:20" in why(rig)[1]


def test_a_late_retry_is_not_the_last_slot(rig, daemon):
    rig.add("job", cron="0 2 * * *")
    rig.live("2h", finishing=False)
    rig.finish(exit_code=1)
    rig.live("1d1h")
    assert "it has 1 dead letter" in why(rig)[1]
    retry_run(rig.space, "1")
    rig.live("1s")
    assert why(rig)[1].startswith("Due 02:00. It succeeded")
    assert "attempt 2, which" in why(rig, "yesterday")[1]


def test_a_real_daemon_that_was_killed(cronwise):
    cronwise.daemon().stop(9)
    cronwise("add", "job", "--in", "1ms", "--catch-up", "skip", "true")
    assert "it died" in cronwise("why", "job").stdout
    cronwise.configure('grace = "100ms"')
    cronwise.daemon()
    cronwise.wait_for_run("job", "missed")
    assert cronwise.json("why", "job")["causes"] == ["daemon_down", "missed"]


@pytest.mark.parametrize("renamed", ["a", "b"])
def test_the_first_cause_in_a_flow_is_found_after_a_job_is_renamed(rig, renamed):
    rig.add("a", every="1h")
    rig.add("b", after="a")
    rig.add("c", after="b")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    edit_job(rig.space, renamed, {}, [], "new", rig.caller)
    rig.add(renamed, manual=True)  # The old name must not lead to another job.
    a, b = ("new" if name == renamed else name for name in "ab")
    causes, story = why(rig, job="c")
    assert "upstream" in causes
    assert f"upstream {b} was skipped" in story and f"cause is that run 1 of {a} failed" in story


def test_a_run_has_a_cause_in_json_exactly_if_it_has_a_reason(rig):
    rig.add("job", every="1m", catch_up="skip")
    rig.add("then", after="job")
    rig.live("2m", finishing=False)
    rig.finish(signal=15, stopped="timeout")
    rig.jump("10m30s")
    rig.live("30s")
    pause_jobs(rig.space, ["job"], None)
    rig.live("1m")
    runs = list(map(run_to_json, rig.runs("job")))
    assert [(run["status"], run["cause"]) for run in runs] == [
        ("timed_out", "timed_out"),
        ("skipped", "overlap"),
        ("missed", "missed"),
        *[("succeeded", None)] * 2,
        ("skipped", "paused"),
    ]
    assert all((run["cause"] is None) == (run["reason"] is None) for run in runs)
    assert {run_to_json(run)["cause"] for run in rig.runs("then")} == {"upstream", None}


def test_every_cause_has_a_sentence_and_a_word_that_the_manual_lists():
    manual = (Path(__file__).parents[3] / "docs/scripting.md").read_text()
    for kind in CauseKind:
        cause = Cause(kind, "text", 1000, 1, "job", 2, "failed")
        assert cause.sentence() and "None" not in cause.sentence()
        assert cause.word is None or f"`{cause.word}`" in manual
