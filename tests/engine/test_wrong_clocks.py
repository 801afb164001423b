import pytest

from cronwise.operations.insight.reports import report_job
from cronwise.operations.jobs.lifecycle import pause_jobs, resume_jobs
from support.rig import instant


def slots_run(rig, job):
    return [slot[5:16] for name, slot in rig.started if name == job]


def boot(rig, time):
    rig.jump(time)
    rig.restart()
    rig.finish_everything()


@pytest.mark.parametrize("restart", [False, True])
def test_a_clock_stepped_back_repeats_no_slot(rig, restart):
    rig.add("job", cron="* * * * *")
    rig.live("3m10s")
    rig.jump("-90s")
    if restart:
        rig.restart()
    rig.live("3m20s")
    assert slots_run(rig, "job") == [f"01-04T00:0{minute}" for minute in range(1, 6)]


def test_an_edit_after_a_step_back_repeats_no_slot(rig):
    rig.add("job", cron="* * * * *")
    rig.live("3m10s")
    rig.jump("-90s")
    rig.edit("job", cron="0-59 * * * *")
    rig.live("2m20s")
    assert [status for status, _, _ in rig.story("job")] == ["succeeded"] * 4


@pytest.mark.parametrize("restart", [False, True])
def test_a_boot_in_2098_does_no_lasting_harm(rig, restart):
    rig.add("hourly", cron="@hourly")
    rig.add("reminder", at="2027-01-05T09:00:00Z", catch_up="skip")
    rig.add("eager", at="2027-01-05T09:00:00Z")
    rig.add("season", cron="@daily", until="2027-06-01", catch_up="skip")
    rig.live("1h30m")

    boot(rig, "2098-01-01T00:30:00Z")
    rig.add("newcomer", every="1h")
    assert rig.space.job("reminder").state == "done"
    rig.started.clear()

    rig.jump("2027-01-04T03:30:00Z")
    if restart:
        rig.restart()
    rig.live("2d")

    assert slots_run(rig, "hourly")[:2] == ["01-04T04:00", "01-04T05:00"]
    assert ("missed", "2027-01-04T02:00:00Z", 2) in rig.story("hourly")
    assert rig.story("reminder") == [("succeeded", "2027-01-05T09:00:00Z", 1)]
    assert slots_run(rig, "eager") == []  # It really ran, though early.
    assert slots_run(rig, "season") == ["01-05T00:00", "01-06T00:00"]
    assert len(slots_run(rig, "newcomer")) == 48
    assert [event.kind for event in rig.events()].count("clock.corrected") == 1


def test_a_clock_that_comes_back_too_far_repeats_no_slot(rig):
    rig.add("job", cron="@hourly")
    rig.live("2h30m")
    boot(rig, "2098-01-01T00:30:00Z")
    boot(rig, "2098-01-02T00:30:00Z")
    rig.started.clear()
    boot(rig, "2027-01-04T01:30:00Z")
    rig.live("2h")
    assert slots_run(rig, "job") == ["01-04T03:00"]


def test_a_backlog_from_the_wrong_clock_is_dropped(rig):
    rig.add("job", cron="@hourly", catch_up="all", catch_up_limit=5)
    rig.jump("2098-01-01T00:30:00Z")
    rig.step()
    rig.jump("2027-01-04T00:30:00Z")
    rig.step()
    rig.live("1h")
    statuses = [status for status, _, _ in rig.story("job")]
    assert statuses == ["succeeded", "succeeded"]


def test_a_job_added_under_a_wrong_clock_that_no_daemon_saw_still_runs(rig):
    rig.step()
    rig.jump("2098-01-01T00:30:00Z")
    rig.add("job", cron="@hourly")
    boot(rig, "2027-01-04T00:30:00Z")
    rig.live("1h")
    assert slots_run(rig, "job") == ["01-04T01:00"]


def test_a_boot_in_the_past_loses_and_repeats_nothing(rig):
    rig.add("job", cron="@hourly", catch_up="all")
    rig.live("2h30m")
    boot(rig, "2001-06-01T00:30:00Z")
    rig.live("1h")
    boot(rig, "2027-01-04T04:30:00Z")
    expected = ["01-04T01:00", "01-04T02:00", "06-01T01:00", "01-04T03:00", "01-04T04:00"]
    assert slots_run(rig, "job") == expected
    assert {status for status, _, _ in rig.story("job")} == {"succeeded"}


def test_a_second_jump_does_not_prove_the_first(rig):
    rig.add("job", every="1h")
    rig.live("3h")
    for length in ("25550d", "2d"):
        rig.jump(length)
        rig.finish_everything()
    rig.prune()
    assert rig.runs("job")[0].id == 1


def test_history_is_pruned_by_age_only_once_the_clock_has_held_for_a_day(rig):
    rig.add("job", cron="@hourly")
    rig.live("5h")
    boot(rig, "2098-01-01T00:30:00Z")

    def old_runs():
        rig.prune()
        return sum(run.finished_at < instant("2030-01-01T00:00:00Z") for run in rig.runs("job"))

    rig.live("23h")
    assert old_runs() == 5
    rig.live("2h")
    assert old_runs() == 0


def test_a_laptop_that_sleeps_every_night_still_prunes_by_age(rig):
    rig.configure(keep_days=3)
    rig.add("job", cron="0 1 * * *")
    for _ in range(10):
        rig.live("8h")
        rig.jump("16h")
    rig.prune()
    assert 3 <= len(rig.runs("job")) <= 4


def test_the_wrong_clock_leaves_no_mark_on_later_results_or_starts(rig):
    rig.add("job", cron="@hourly")
    rig.add("once", at="2027-06-01")
    boot(rig, "2098-01-01T00:30:00Z")
    for _ in range(3):
        boot(rig, "2027-01-04T00:30:00Z")
    rig.live("30m", finishing=False)
    rig.finish(exit_code=1)
    assert report_job(rig.space, rig.space.job("job")).last_run.status == "failed"
    assert [event.kind for event in rig.events()].count("clock.corrected") == 1


@pytest.mark.parametrize("command", ["edit", "resume"])
def test_a_command_that_beats_the_daemon_to_the_right_clock_takes_back_the_future(rig, command):
    rig.add("job", cron="@hourly", catch_up="skip")
    rig.live("30m")
    if command == "resume":
        pause_jobs(rig.space, ["job"], None)
    boot(rig, "2098-01-01T00:30:00Z")
    rig.jump("2027-01-04T02:30:00Z")
    resume_jobs(rig.space, ["job"]) if command == "resume" else rig.edit("job", cron="0 0-23 * * *")
    rig.restart()
    rig.live("1h")
    assert [row[1:] for row in rig.story("job")] == [
        ("2027-01-04T01:00:00Z", 2),
        ("2027-01-04T03:00:00Z", 1),
    ]
