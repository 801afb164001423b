import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cronwise.core.errors import BadInput
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from cronwise.operations.planning.limits import set_group, set_resource
from cronwise.operations.runs.backfills import (
    BackfillRequest,
    cancel_backfill,
    plan_backfill,
    start_backfill,
)
from support.flows import diamond, running, started, statuses
from support.waiting import wait_for

HOUR = 3_600_000


def backfill(rig, job, hours, **how):
    made = start_backfill(
        rig.space, job, BackfillRequest(rig.now - hours * HOUR, rig.now - 1, **how)
    )
    rig.step()
    return lambda: rig.space.store.backfills.get(made.id)


def test_thirty_days_of_a_chain_across_a_clock_change_and_a_killed_daemon(cronwise):
    line = 'echo "$CRONWISE_JOB $CRONWISE_SCHEDULED_AT" >> seen'
    job = cronwise.json("add", "extract", "--cron", "30 2 * * *", "--tz", "Europe/Berlin", line)
    cronwise("add", "transform", "--after", "extract", line)
    cronwise("add", "load", "--after", "transform", line)
    span = ("--from", "2025-10-10", "--to", "8 Nov 2025")
    assert len(cronwise.json("backfill", "extract", *span, "--dry-run")["slots"]) == 30
    assert "no daemon" in cronwise("backfill", "extract", *span, "--downstream").stderr

    daemon = cronwise.daemon()
    cronwise.wait_for_lines("seen", 20)
    daemon.kill()
    daemon.wait()
    cronwise.daemon()
    wait_for(lambda: cronwise.json("backfills")[0]["state"] == "done", "the backfill")
    first = datetime(2025, 10, 10, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    slots = [f"{(first + timedelta(day)).astimezone(UTC):%FT%TZ}" for day in range(30)]
    assert {slot[11:16] for slot in slots} == {"00:30", "01:30"}
    jobs = ("extract", "transform", "load")
    assert cronwise.lines("seen") == [f"{job} {slot}" for slot in slots for job in jobs]
    assert cronwise.json("backfills")[0]["succeeded"] == 30
    assert cronwise.json("show", "extract")["next_run_at"] == job["next_run_at"]


def test_only_failed_and_the_exit_status_with_no_daemon(cronwise):
    cronwise(
        "add",
        "job",
        "--cron",
        "@daily",
        '[ -e fine ] || [ "${CRONWISE_SCHEDULED_AT%2T*}" != 2025-01-0 ]',
    )
    span = ("backfill", "job", "--from", "2025-01-01", "--to", "2025-01-04", "--wait")
    ended = cronwise.json(*span, status=1)
    assert (ended["succeeded"], ended["failed"]) == (3, 1)
    (cronwise.folder / "fine").touch()
    assert cronwise.json(*span, "--only-failed")["total"] == 1
    assert cronwise.runs("job")[-1]["scheduled_at"] == "2025-01-02T00:00:00Z"
    assert cronwise.json(*span, "--only-failed")["total"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["daily", "--from", "2025-01-02", "--to", "2025-01-01 12:00"], "before --from"),
        (["daily", "--from", "in 1d", "--to", "in 9d"], "future"),
        (["daily", "--from", "2025-01-01 01:00", "--to", "2025-01-01 02:00"], "no slot"),
        (["daily", "--from", "2025-01-01"], "--to is missing"),
        (["by-hand", "--from", "2d ago", "--to", "now"], "no schedule"),
    ],
)
def test_bad_ranges(cronwise, arguments, cause):
    cronwise("add", "daily", "--cron", "@daily", "true")
    cronwise("add", "by-hand", "--manual", "true")
    assert cause in cronwise("backfill", *arguments, status=2).stderr
    assert cronwise.json("backfills") == []


def test_a_long_range_is_admitted_only_as_far_as_parallel(rig):
    rig.add("job", every="1s")
    pause_jobs(rig.space, ["job"], None)
    progress = backfill(rig, "job", 10 * 365 * 24, parallel=3)
    assert progress().total == 315_360_000
    rig.edit("job", every="1d")
    rig.finish()
    assert statuses(rig, "job") == ["succeeded"] * 3 + ["running"] * 3
    assert [run.slot for run in rig.runs("job")] == [progress().first + n * 1000 for n in range(6)]


def test_it_starts_no_other_job_without_downstream_and_takes_its_root_s_slots(rig):
    diamond(rig, every="1h")
    backfill(rig, "b", 2)
    rig.finish_everything()
    assert rig.started == [("b", "2027-01-03T22:00:00Z"), ("b", "2027-01-03T23:00:00Z")]


def test_runs_that_are_on_time_go_first_its_own_job_s_too(rig):
    rig.configure(workers=2)
    rig.add("job", cron="0 * * * *")
    rig.add("other", cron="0 * * * *", priority="lowest")
    rig.jump("59m")
    progress = backfill(rig, "job", 100, parallel=2)
    rig.live("1m", finishing=False)
    rig.finish()
    assert rig.started[2:] == [(job, "2027-01-04T01:00:00Z") for job in ("job", "other")]
    rig.finish_everything()
    assert (progress().state, progress().succeeded) == ("done", 100)


@pytest.mark.parametrize("overlap_at_first", ["allow", "skip"])
def test_it_goes_on_beside_regular_runs_that_always_overlap(rig, overlap_at_first):
    rig.add("job", cron="@hourly", overlap=overlap_at_first)
    rig.live("1h", finishing=False)
    (never_ending,) = rig.running
    progress = backfill(rig, "job", 3)
    rig.edit("job", overlap="allow")
    rig.live("1h", finishing=False)
    for _ in range(3):
        assert (
            len([run for run in rig.runs("job") if run.origin.backfill_id and not run.finished_at])
            == 1
        )
        for run_id in rig.running.keys() - {never_ending}:
            rig.end(run_id)
        rig.step()
    assert (progress().state, progress().succeeded) == ("done", 3)


def test_cancelling_lets_what_runs_finish_and_starts_nothing_more(rig):
    rig.configure(workers=1)
    diamond(rig, every="1h")
    progress = backfill(rig, "a", 50, downstream=True, parallel=2)
    cancel_backfill(rig.space, "1")
    assert running(rig) == ["a"] and progress().finished_at is None
    rig.finish_everything()
    assert started(rig) == ["a"]
    assert (progress().state, progress().skipped, progress().finished_at) == (
        "cancelled",
        2,
        rig.now,
    )


def test_cancelling_the_job_ends_it(rig):
    rig.add("job", every="1h")
    progress = backfill(rig, "job", 50)
    cancel_jobs(rig.space, ["job"], kill=False)
    rig.finish_everything()
    assert (progress().state, progress().succeeded) == ("cancelled", 1)


def test_however_long_it_has_waited_it_goes_after_what_is_on_time(rig):
    rig.configure(workers=1)
    rig.add("job", cron="0 0 * * *")
    rig.add("other", cron="0 1 * * *", priority="low")
    backfill(rig, "job", 2400, parallel=30)
    rig.live("1h", finishing=False)
    rig.finish()
    assert running(rig) == ["other"]


def test_roots_that_are_named_together_run_their_join(cronwise):
    for root in ("orders", "users"):
        cronwise("add", root, "--cron", "@daily", "true")
    cronwise("add", "load", "--after", "orders,users", "true")
    span = ("--from", "2025-01-01", "--to", "2025-01-02", "--downstream", "--wait")
    assert "name users as well" in cronwise("backfill", "orders", *span, "--dry-run").stderr
    cronwise("backfill", "orders", "users", *span)
    assert [run["status"] for run in cronwise.runs("load")] == ["succeeded"] * 2


def test_a_slot_that_is_made_good_is_no_dead_letter_and_no_failure_opens_the_breaker(rig):
    rig.add("job", every="1h", break_after=1)
    backfill(rig, "job", 1)
    rig.finish(exit_code=1)
    assert rig.space.store.history.dead(None) and not rig.space.store.breakers.all()
    backfill(rig, "job", 1, only_failed=True)
    rig.finish()
    assert not rig.space.store.history.dead(None)


def test_cancelling_reaches_into_nested_flows(rig):
    diamond(rig, manual=True)
    rig.add("outer", every="1h", flow="a")
    backfill(rig, "outer", 5)
    cancel_backfill(rig.space, "1")
    rig.finish_everything()
    assert started(rig) == ["a"] and statuses(rig, "outer") == ["skipped"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE backfills SET open_slots = 'x'",
        "UPDATE backfills SET schedule = '{'",
        "UPDATE resources SET capacity = 'x', period = NULL",
        "UPDATE groups SET weight = 0",
        "UPDATE runs SET turn = NULL, aged_priority = NULL",
        "UPDATE runs SET origin = 'backfill.x'",
    ],
)
def test_a_damaged_row_stops_no_other_job(rig, damage):
    set_resource(rig.space, "db", {"rate": "100/s"})
    set_group(rig.space, "batch", {})
    rig.add("job", every="1h", resource="db", group="batch")
    rig.add("other", every="1m", resource="db")
    backfill(rig, "job", 10, parallel=3)
    with closing(sqlite3.connect(rig.home.database)) as db, db:
        db.execute(damage)
    rig.live("1m", finishing=False)
    rig.live("1m")
    assert "succeeded" in statuses(rig, "other")


def test_further_roots_are_compared_only_within_the_range(rig):
    leap = rig.add("leap", cron="0 0 29 2 *", tz="UTC")
    thursday = rig.add("thursday", cron="0 0 * * 4", tz="UTC")
    in_2020, in_2024 = (
        int(datetime(y, 2, 29, tzinfo=UTC).timestamp()) * 1000 for y in (2020, 2024)
    )
    request = BackfillRequest(in_2024, in_2024, others=[thursday])
    assert plan_backfill(rig.space, leap, request, rig.now).total == 1
    with pytest.raises(BadInput, match="lacks slots"):
        plan_backfill(rig.space, leap, request._replace(first=in_2020), rig.now)
