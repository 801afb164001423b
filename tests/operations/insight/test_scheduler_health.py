"""Stalls, `check`, and the true causes of waits and of missing output."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from cronwise.background.stalls import StallWatch
from cronwise.core.model.health import is_older
from cronwise.host.daemon_lock import DaemonLock
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.check import check_scheduler, check_with_jobs
from cronwise.operations.insight.health import scheduler_health
from cronwise.operations.insight.why.slots import explain
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.planning.limits import set_resource
from cronwise.operations.runs.backfills import BackfillRequest, start_backfill
from cronwise.operations.runs.manual_runs import request_run
from cronwise.operations.runs.missing_output import missing_output


@pytest.fixture
def lock(rig):
    with closing(DaemonLock(rig.home)) as lock:
        lock.announce({"pid": 1})
        yield lock


@pytest.fixture
def wait(rig, lock):
    """With the only worker taken, it lets some seconds pass as an idle daemon sees them."""
    rig.configure(workers=1, stall_after=60_000, fold_alerts=120_000)
    rig.add("hog", at="2027-01-04T00:00:01Z", group="others")
    rig.live("1s", finishing=False)
    watch = StallWatch(rig.daemon_space)

    def wait(seconds):
        for _ in range(seconds // 5):
            rig.live("5s", finishing=False)
            watch.check_if_due()
        return alerts(rig)

    return wait


def alerts(rig):
    rig.step()
    return [(each.env["CRONWISE_EVENT"], each.env["CRONWISE_REASON"]) for each in rig.end_tasks()]


def faults(rig):
    return [symptom.fault for symptom in scheduler_health(rig.space).symptoms]


def why(rig, job="job"):
    story = explain(rig.space, rig.space.job(job), None)
    return story.causes, " ".join(story.sentences)


def note(rig, kind, run, reason=None):
    """What the collector records from a runner's journal."""
    with rig.space.change() as now:
        rig.space.store.events.add(now, kind, run.job_id, run.job, run.id, reason=reason)


def test_a_full_pool_is_information_then_a_stall_that_repeats_and_recovers(rig, wait):
    rig.add("job", at="2027-01-04T00:00:02Z", on_failure="bad", on_success="good")
    assert wait(55) == [] and faults(rig) == []
    assert "held by hog (1 run" in scheduler_health(rig.space).full_pool
    ((event, reason),) = wait(15)
    assert event == "stalled" and "waited 1m for a worker" in reason and "hog (1 run" in reason
    assert faults(rig) == ["stalled"] and scheduler_health(rig.space).is_scheduling
    assert wait(100) == [] and [event for event, _ in wait(30)] == ["stalled"]
    rig.finish("hog")
    assert faults(rig) == [] and scheduler_health(rig.space).full_pool is None
    rig.finish("job")
    assert [event for event, _ in alerts(rig)] == ["recovered"]


def test_a_run_that_is_kept_from_the_reserve_stalls_too(rig, wait):
    rig.configure(workers=4)
    rig.add("job", every="1s", overlap="allow", on_failure="bad")
    rig.add("more", every="1s", overlap="allow")
    assert [event for event, _ in wait(80)] == ["stalled"] and len(rig.running) == 3


@pytest.mark.parametrize("jump", ["2h", "-2h"])
def test_sleep_or_a_step_of_the_clock_neither_makes_nor_hides_a_stall(rig, wait, jump):
    rig.add("job", at="2027-01-04T00:00:02Z", on_failure="bad")
    wait(10)
    rig.jump(jump)
    assert wait(20) == [] and faults(rig) == []
    assert len(wait(50)) == 1 and faults(rig) == ["stalled"]


def test_a_backfill_or_a_wait_for_a_resource_is_no_stall(rig, wait):
    set_resource(rig.space, "db", {"capacity": 1})
    rig.finish("hog")
    rig.add("user", at="2027-01-04T00:00:02Z", resource="db", priority="high")
    rig.add("other", at="2027-01-04T00:00:02Z", resource="db", on_failure="bad")
    rig.add("past", cron="0 0 * * *", on_failure="bad")
    wait(5)
    start_backfill(rig.space, "past", BackfillRequest(rig.now - 3_600_000, rig.now))
    assert wait(90) == [] and faults(rig) == []
    assert scheduler_health(rig.space).waiting == 1


def test_a_group_token_is_not_told_which_jobs_hold_the_workers(rig, wait):
    rig.add("job", at="2027-01-04T00:00:02Z", group="mine")
    wait(70)
    rig.space.group = "mine"
    ((_, problem),) = scheduler_health(rig.space).symptoms
    (event,) = [Redaction(rig.space).event(e) for e in rig.events() if e.kind == "run.stalled"]
    assert "hog" not in f"{problem} {event.to_json()} {why(rig)}"


@pytest.mark.one_machine_only("a node's version is in the database")
def test_an_older_daemon_without_a_heartbeat_is_outdated_and_not_frozen(rig, lock):
    lock.announce({"pid": 1, "version": "0.1.0"})
    assert faults(rig) == ["outdated"] and scheduler_health(rig.space).is_scheduling
    assert is_older("0.9.0", "0.10.0") and not is_older("1.0.0", "0.10.0")


def test_check_finds_jobs_that_fail_are_blocked_or_have_no_recent_success(rig, lock):
    def found(*names, max_age=None):
        return {c.job: c.kind for c in check_with_jobs(rig.space, names, max_age).complaints}

    for name in ("good", "bad", "paused", "blocked"):
        rig.add(name, cron="0 1 * * *")
    assert found() == {} and found("good", max_age=1000) == {"good": "stale"}
    rig.live("1h", finishing=False)
    rig.finish("good")
    rig.finish("bad", exit_code=1)
    rig.finish("paused", exit_code=1)
    pause_jobs(rig.space, ["paused"], None)
    note(rig, "run.blocked", rig.runs("blocked")[0], "entering the working folder /mnt/x")
    rig.jump("1m")
    assert found() == {"bad": "failing", "blocked": "blocked"}
    assert found("good", "paused", max_age=60_000) == {"paused": "failing"}
    assert found("good", max_age=59_000) == {"good": "stale"}
    assert check_scheduler(rig.space).complaints == []


def test_why_names_a_blocked_start_also_for_the_slots_that_it_costs(rig, lock):
    rig.add("job", cron="@hourly")
    rig.live("1h", finishing=False)
    (run,) = rig.runs("job")
    note(rig, "run.blocked", run, "entering the working folder /mnt/x")
    assert why(rig)[0] == ["running", "blocked"]
    rig.live("1h", finishing=False)
    causes, story = why(rig)
    assert causes == ["overlap", "blocked"]
    assert "Run 1 is still blocked in its start" in story and "folder /mnt/x" in story
    note(rig, "run.unblocked", run)
    assert why(rig)[0] == ["overlap"]


def test_why_blames_no_worker_when_the_daemon_was_late_or_starts_were_limited(rig, lock):
    rig.add("job", manual=True)
    rig.step()
    rig.jump("1s")
    request_run(rig.space, "job")
    rig.jump("3s")
    assert why(rig)[0] == ["held_up"]
    rig.finish_everything()
    assert why(rig)[0] == ["held_up", "succeeded"]

    rig.configure(max_starts_per_second=1)
    for name in "abcd":
        rig.add(name, cron="@hourly")
    rig.live("59m56s")
    assert why(rig, "d")[0] == ["rate"]
    rig.live("10s")
    causes, story = why(rig, "d")
    assert causes == ["rate", "succeeded"] and "3s for max_starts_per_second" in story


@pytest.mark.one_machine_only("a cluster's logs are in its database")
def test_missing_output_has_its_cause(rig):
    def cause(job):
        missing = missing_output(rig.space, rig.runs(job)[0])
        return missing and missing.cause

    for name in ("old", "deleted", "unwritten", "silent"):
        rig.add(name, cron="0 1 * * *")
    rig.live("1h", finishing=False)
    folders = {}
    for name in ("old", "deleted"):
        (run,) = rig.runs(name)
        folders[name] = Path(rig.home.job_logs(run.job_id))
        folders[name].mkdir()
        (folders[name] / f"{run.id}.log").write_text("x" * 100_000)
        rig.finish(name, exit_code=0, output_size=100_000, log_size=100_000)
    note(rig, "run.output_lost", rig.runs("unwritten")[0], "No space left on device")
    rig.finish("unwritten", exit_code=0, output_size=5)
    rig.finish()
    assert [cause(name) for name in ("old", "unwritten", "silent")] == [None, "not_written", None]
    rig.configure(max_total_log_size=150_000)
    rig.prune()
    shutil.rmtree(folders["deleted"])
    assert (cause("old"), cause("deleted")) == ("pruned", "deleted")
