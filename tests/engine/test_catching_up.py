import pytest

from cronwise.core.time.durations import HOUR
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs


def at(hour):
    return f"2027-01-04T{hour:02}:00:00Z"


@pytest.fixture(params=["downtime", "suspend"])
def away(request, rig):
    """Be gone for a while: as a daemon that is restarted, or one whose wall clock just jumps."""

    def go(length):
        rig.step()
        rig.jump(length)
        if request.param == "downtime":
            rig.restart()
        rig.step()

    return go


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"catch_up": "skip"}, [("missed", 1, 4)]),
        ({}, [("missed", 1, 3), ("succeeded", 4, 1)]),
        ({"catch_up_window": "10m"}, [("missed", 1, 4)]),
        ({"catch_up": "all"}, [("succeeded", hour, 1) for hour in (1, 2, 3, 4)]),
        (
            {"catch_up": "all", "catch_up_limit": 2},
            [("missed", 1, 2), ("succeeded", 3, 1), ("succeeded", 4, 1)],
        ),
        ({"catch_up": "all", "catch_up_window": "1h"}, [("missed", 1, 3), ("succeeded", 4, 1)]),
    ],
)
def test_each_policy_after_time_away(rig, away, options, expected):
    rig.add("job", cron="@hourly", **options)
    away("4h30m")
    rig.live("1h")

    expected = [(status, at(hour), slots) for status, hour, slots in expected]
    assert rig.story("job") == [*expected, ("succeeded", at(5), 1)]
    triggers = [run.trigger for run in rig.runs("job") if run.status == "succeeded"]
    assert triggers == ["catch_up"] * (len(triggers) - 1) + ["schedule"]


def test_a_slot_within_the_grace_is_on_time_even_under_skip(rig, away):
    rig.add("job", cron="@hourly", catch_up="skip")
    away("2h59s")
    assert rig.story("job") == [("missed", at(1), 1), ("running", at(2), 1)]


def test_a_year_away_leaves_one_row_and_scheduling_goes_on(rig, away):
    rig.add("job", every="1s")
    away("365d")
    rig.live("2s")
    counts = [(status, slots) for status, _, slots in rig.story("job")]
    assert counts == [("missed", 365 * 86_400 - 1)] + [("succeeded", 1)] * 3


@pytest.mark.parametrize("overlap", ["skip", "queue", "replace", "allow"])
def test_all_runs_one_at_a_time_and_new_slots_queue_behind(rig, away, overlap):
    rig.add("job", cron="@hourly", catch_up="all", overlap=overlap, max_queued=1)
    away("3h30m")
    rig.live("1h", finishing=False)
    for _ in range(4):
        assert len(rig.running) == 1 and not rig.told_to_stop()
        rig.finish()
    assert rig.started == [("job", at(hour)) for hour in (1, 2, 3, 4)]


@pytest.mark.parametrize("held_by", ["a catch-up", "the queue policy"])
def test_held_runs_are_not_overtaken_once_the_job_may_overlap(rig, away, held_by):
    if held_by == "a catch-up":
        rig.add("job", cron="@hourly", catch_up="all", overlap="allow", max_running=8)
        away("1h30m")
        rig.live("2h", finishing=False)
        rig.finish()
    else:
        rig.add("job", cron="@hourly", overlap="queue")
        rig.live("3h30m", finishing=False)
        rig.edit("job", overlap="allow", max_running=8)
    rig.live("1h", finishing=False)  # The job is never idle from here on.
    assert rig.started == [("job", at(hour)) for hour in (1, 2, 3, 4)]


def test_the_runs_behind_a_catch_up_overlap_once_it_has_ended(rig, away):
    rig.add("job", cron="@hourly", catch_up="all", overlap="allow", max_running=3)
    away("1h30m")
    rig.live("5h", finishing=False)
    assert len(rig.running) == 1
    rig.finish()
    assert rig.started[1:] == [("job", at(hour)) for hour in (2, 3, 4)]


def test_a_run_behind_a_retry_is_not_overtaken_once_the_retry_runs(rig):
    retried = {"retries": 1, "retry_delay": "90m", "retry_jitter": 0}
    rig.add("job", cron="@hourly", catch_up="all", overlap="allow", **retried)
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    rig.live("2h", finishing=False)
    assert rig.started == [("job", at(hour)) for hour in (1, 1, 2, 3)]


def test_a_one_time_job_is_done_once_its_run_ends(rig, away):
    rig.add("late", at=at(1))
    rig.add("missed", at=at(1), catch_up="skip")
    away("2h")
    assert [rig.space.job(name).state for name in ("late", "missed")] == ["active", "done"]
    rig.live("1d")
    assert rig.space.job("late").state == "done"
    assert rig.story("late") == [("succeeded", at(1), 1)]
    assert rig.story("missed") == [("missed", at(1), 1)]


def test_bounds_include_both_ends_and_a_past_start_replays_nothing(rig):
    rig.add("window", cron="@hourly", start=at(2), until=at(3))
    rig.add("anchored", every="2h", start="2020-01-01T01:00:00Z", catch_up="all")
    rig.live("4h")
    assert [slot for _, slot, _ in rig.story("window")] == [at(2), at(3)]
    assert rig.space.job("window").state == "done"
    assert [slot for _, slot, _ in rig.story("anchored")] == [at(1), at(3)]


def test_intervals_do_not_drift(rig):
    added = rig.now
    rig.add("job", every="10s")
    for _ in range(20):
        rig.jump("10037ms")  # Always a little late.
        rig.restart()
        rig.finish_everything()
    assert [run.slot - added for run in rig.runs("job")] == list(range(10_000, 200_001, 10_000))


def test_jitter_survives_restarts_and_does_not_make_a_slot_late(rig):
    job = rig.add("job", cron="@hourly", jitter="50m", catch_up="skip")
    slots = [job.cursor + hours * HOUR for hours in range(1, 6)]
    promised = [job.timetable().due(slot) for slot in slots]
    for _ in range(6 * 6 - 1):
        rig.restart()
        rig.live("10m")
    assert [(run.slot, run.started_at) for run in rig.runs("job")] == list(
        zip(slots, promised, strict=True)
    )
    assert len({due - slot for slot, due in zip(slots, promised, strict=True)}) == 5


def test_a_new_schedule_fires_nothing_for_the_past(rig):
    rig.add("job", cron="0 1 * * *", catch_up="all")
    rig.jump("5h30m")
    rig.edit("job", cron="@hourly")
    rig.live("1h")
    assert rig.story("job") == [("missed", at(1), 1), ("succeeded", at(6), 1)]


def test_any_other_edit_keeps_the_cursor_and_reaches_queued_runs(rig):
    rig.add("job", every="1h", catch_up="all")
    rig.jump("2h30m")
    rig.edit("job", timeout="1m")
    rig.step()
    rig.edit("job", command="fixed")
    rig.finish()
    assert rig.started == [("job", at(1)), ("job", at(2))]
    assert [order.argv[-1] for order in rig.running.values()] == ["exec fixed"]


@pytest.mark.parametrize("daemon_is_up", [True, False])
@pytest.mark.parametrize(
    "stop",
    [
        lambda space: pause_jobs(space, ["job"], None),
        lambda space: cancel_jobs(space, ["job"], False),
    ],
)
def test_resuming_fires_nothing_for_the_past(rig, stop, daemon_is_up):
    rig.add("job", cron="@hourly", catch_up="all")
    stop(rig.space)
    (rig.live if daemon_is_up else rig.jump)("3h30m")
    resume_jobs(rig.space, ["job"])
    rig.live("1h")
    assert rig.story("job") == [("skipped", at(1), 3), ("succeeded", at(4), 1)]


def test_a_pause_runs_out_and_only_later_slots_are_caught_up(rig, away):
    rig.add("job", cron="@hourly", catch_up="all")
    pause_jobs(rig.space, ["job"], 2 * HOUR + 1)
    away("3h30m")
    assert rig.story("job") == [("skipped", at(1), 2), ("running", at(3), 1)]
    assert rig.space.job("job").state == "active"


@pytest.mark.one_machine_only("@reboot")
def test_reboot_runs_once_at_each_later_boot_and_takes_no_worker(rig):
    rig.configure(workers=1)
    rig.add("server", cron="@reboot")
    rig.add("chore", every="1h")
    rig.restart()
    rig.live("1h", finishing=False)
    assert [job for job, _ in rig.started] == ["chore"]

    rig.boot = "a later boot"
    for _ in range(2):
        rig.restart()
        rig.step()
    rig.finish("chore")
    rig.live("1h", finishing=False)
    assert [job for job, _ in rig.started] == ["chore", "server", "chore"]


@pytest.mark.one_machine_only("the system's zone")
def test_a_local_job_follows_the_system_and_another_keeps_its_zone(rig):
    rig.add("follows", cron="0 12 * * *", tz="local")
    rig.add("stays", cron="0 12 * * *")
    rig.live("4h")
    rig.zone = "Asia/Tokyo"  # Where noon, 03:00 UTC, has just passed.
    rig.live("1d")
    assert rig.started == [("stays", at(12)), ("follows", "2027-01-05T03:00:00Z")]


def test_a_new_bound_leaves_an_intervals_grid_where_it_was(rig):
    due = rig.add("job", every="7d").due_at
    rig.jump("6d13h")
    assert rig.edit("job", until="2030-01-01").due_at == due
