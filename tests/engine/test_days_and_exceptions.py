import sys
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from random import Random

import pytest

from cronwise.core.errors import BadInput
from cronwise.core.schedule import workdays
from cronwise.core.schedule.rolling import Rolled
from cronwise.core.time.instants import format_instant
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.importing import ImportOptions, Input, apply_job_file
from cronwise.operations.insight.phrases import schedule_in_words
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.insight.why.slots import explain
from cronwise.operations.jobs.skip_and_move import move_occurrence, skip_occurrence, undo_exception
from cronwise.operations.planning.agenda import agenda
from cronwise.operations.planning.simulation import WOULD_RUN, simulate
from cronwise.operations.runs.backfills import BackfillRequest, plan_backfill
from support.rig import Rig, instant

DAY = 86_400_000


def coming(rig, job="job", count=4):
    return [format_instant(each)[5:16] for each in coming_runs(rig.space.job(job), rig.now, count)]


def why_at(rig, time):
    return " ".join(explain(rig.space, rig.space.job("job"), instant(time)).sentences)


def test_the_last_working_day_before_good_friday(cronwise):
    schedule = ("--cron", "0 9 L * *", "--tz", "Europe/Berlin", "--workdays", "de-be")
    found = cronwise.json(
        "next", *schedule, "--roll", "previous", "--from", "2029-03-01", "-n", "1"
    )
    assert found == ["2029-03-29T07:00:00Z"]
    assert "BB, BE" in cronwise("next", *schedule[:-1], "DE-XX", status=2).stderr


@pytest.mark.parametrize("roll", ["skip", "previous", "next"])
@pytest.mark.parametrize(
    "schedule",
    [{"cron": "*/30 0-15 * * *"}, {"cron": "5 1 * * wed,sun"}, {"every": "17h"}, {"every": "50m"}],
)
def test_rolling_agrees_with_moving_each_slot_by_hand(rig, schedule, roll):
    plain = rig.add("plain", **schedule).timetable()
    rolled = rig.add("job", workdays="GB-ENG", roll=roll, **schedule).timetable()
    off = {date(2027, 3, 26), date(2027, 3, 29), date(2027, 5, 3)}
    first, last, wanted = instant("2027-03-01T00:00:00Z"), instant("2027-05-20T00:00:00Z"), set()
    for slot in takewhile((last + 9 * DAY).__gt__, plain.slots_after(first - 9 * DAY)):
        time = datetime.fromtimestamp(slot / 1000, UTC)
        while time and (time.weekday() > 4 or time.date() in off):
            time = roll != "skip" and time + timedelta(1 if roll == "next" else -1)
        wanted |= {round(time.timestamp() * 1000)} if time else set()
    wanted = sorted(slot for slot in wanted if first < slot <= last)
    assert list(takewhile(last.__ge__, rolled.slots_after(first))) == wanted
    chance = Random(1)
    for _ in range(30):
        after, up_to = sorted(chance.randrange(first, last) for _ in range(2))
        within = [slot for slot in wanted if after < slot <= up_to]
        assert (rolled.count(after, up_to), rolled.newest(3, after, up_to)) == (
            len(within),
            within[-3:],
        )


def test_a_schedule_with_no_working_day_is_refused(rig):
    with pytest.raises(BadInput, match="working day"):
        rig.add("job", cron="0 9 * * sat", workdays="weekdays")


def test_without_the_extra_a_job_is_reported_and_does_not_run(rig, monkeypatch):
    rig.add("job", cron="0 9 * * *", workdays="DE", on_failure="tell")
    monkeypatch.setitem(sys.modules, "holidays", None)
    workdays._days_off.cache_clear()
    with pytest.raises(BadInput, match="extra `calendar`"):
        rig.add("other", cron="0 9 * * *", workdays="FR")
    rig.add("plain", cron="0 9 * * *", workdays="weekdays")
    rig.jump("9h")
    rig.finish_everything()
    assert [job for job, _ in rig.started] == ["plain"]
    assert "extra `calendar`" in rig.space.job("job").problem()
    assert 'workdays = "DE"' in export_jobs(rig.space, "toml").text
    assert "job.broken" in [event.kind for event in rig.events()]
    monkeypatch.undo()
    rig.live("10s")
    assert [job for job, _ in rig.started] == ["plain", "job"]


def test_everything_agrees_on_when_a_job_runs(rig, tmp_path):
    (tmp_path / "off.ics").write_text(
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Freeze\nDTSTART;VALUE=DATE:20270112\n"
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    rule = {"rrule": "FREQ=DAILY;BYDAY=TU,WE,SA", "start": "2027-01-04 09:00"}
    rig.add("job", **rule, workdays="DE-BY", roll="next", avoid=str(tmp_path / "off.ics"))
    rig.read_calendars()
    skip_occurrence(rig.space, "job", None)
    move_occurrence(rig.space, "job", "2027-01-13", "14:00")
    start, end, job = rig.now, rig.now + 14 * DAY, rig.space.job("job")
    wanted = [instant(f"2027-01-{each}:00:00Z") for each in ("07T09", "11T09", "13T14")]

    assert coming_runs(job, start, 3) == wanted
    assert [item.start for item in agenda(rig.space, start, end)[0]] == wanted
    forecasts = [one for each in simulate(job, start, end, [], 1000) for one in each.one_by_one()]
    assert [each.starts_at for each in forecasts if each.status == WOULD_RUN] == wanted
    rig.live("14d")
    assert [instant(slot) for _, slot in rig.started] == wanted
    assert [(run.status, run.slot) for run in rig.runs("job")] == [
        (each.status.replace(WOULD_RUN, "succeeded"), each.slots.first) for each in forecasts
    ]
    assert (
        list(plan_backfill(rig.space, job, BackfillRequest(start, end), end).remaining()) == wanted
    )

    assert "was skipped by" in why_at(rig, "2027-01-05T09:00:00Z")
    assert "Epiphany, so that run moves to Thu 7 Jan 09:00" in why_at(rig, "2027-01-06T09:00:00Z")
    assert "stands in for Sat 9 Jan 09:00" in why_at(rig, "2027-01-11T09:00:00Z")
    assert "calendar has 'Freeze'" in why_at(rig, "2027-01-12T09:00:00Z")
    assert "was moved to Wed 13 Jan 14:00" in why_at(rig, "2027-01-13T09:00:00Z")


def test_skipping_moving_and_undoing_leave_the_rest(rig):
    rig.add("job", cron="0 9 * * *")
    before = coming(rig)
    skip_occurrence(rig.space, "job", "mon")
    move_occurrence(rig.space, "job", "tue 09:00", "fri 7pm")
    move_occurrence(rig.space, "job", "fri 19:00", "wed")
    rig.restart()
    assert coming(rig) == ["01-06T09:00", "01-06T19:00", "01-07T09:00", "01-08T09:00"]
    undo_exception(rig.space, "job", "tue 09:00")
    undo_exception(rig.space, "job", None)
    assert coming(rig) == before and rig.space.job("job").spec.exceptions == {
        "skip": [],
        "move": [],
        "also": [],
    }


def test_skipping_a_moved_occurrence_drops_it_for_good(rig):
    rig.add("job", cron="0 9 * * *")
    move_occurrence(rig.space, "job", "2027-01-04", "15:00")
    skip_occurrence(rig.space, "job", "15:00")
    assert coming(rig)[0] == "01-05T09:00"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda s: skip_occurrence(s, "job", "wed 10:00"),
            "are Tue 5 Jan 2027 09:00 and Thu 7 Jan",
        ),
        (lambda s: skip_occurrence(s, "job", "wed"), "no run on Wed 6 Jan"),
        (lambda s: skip_occurrence(s, "job", "2026-12-31 09:00"), "has passed"),
        (lambda s: move_occurrence(s, "job", "tue", "thu"), "already"),
        (lambda s: move_occurrence(s, "job", "tue", "2h ago"), "in the past"),
        (lambda s: undo_exception(s, "job", "tue"), "nothing skipped or moved"),
    ],
)
def test_what_is_no_occurrence_is_refused(rig, change, cause):
    revision = rig.add("job", cron="0 9 * * tue,thu").revision
    with pytest.raises(BadInput, match=cause):
        change(rig.space)
    with pytest.raises(BadInput, match="nearest"):
        rig.edit("job", skip="tue 09:30")
    assert rig.space.job("job").revision == revision


def test_a_last_occurrence_can_be_moved_past_the_end_or_skipped_and_brought_back(rig):
    rig.add("job", every="1d", until="2027-01-05 12:00")
    rig.jump("5h")
    skip_occurrence(rig.space, "job", None)
    assert rig.space.job("job").state == "done"
    undo_exception(rig.space, "job", None)
    move_occurrence(rig.space, "job", "2027-01-05", "2027-01-09")
    rig.live("9d")
    assert rig.story("job") == [("succeeded", "2027-01-09T00:00:00Z", 1)]


def test_taking_back_a_past_skip_owes_no_run(rig):
    rig.add("job", cron="0 9 * * *", skip="2027-01-04")
    rig.live("12h")
    rig.add("job", replacing=True, cron="0 9 * * *")
    rig.live("1h")
    assert rig.runs("job") == []


@pytest.mark.parametrize("schedule", ['every = "1d"', 'rrule = "FREQ=DAILY;INTERVAL=2"'])
def test_exceptions_survive_apply_and_export(rig, tmp_path, schedule):
    def apply(target, text):
        report = apply_job_file(target.space, Input("f", "f", "/", text.encode()), ImportOptions())
        assert not report.errors and not report.warnings

    rig.jump("7h1m2.5s")
    text = f"[jobs.job]\ncommand = 'true'\n{schedule}"
    apply(rig, text)
    skip_occurrence(rig.space, "job", None)
    move_occurrence(rig.space, "job", f"2027-{coming(rig)[0]}", "20:00")
    wanted = coming(rig)
    apply(rig, text + "\ntimeout = 5")
    apply(rig, text)
    assert coming(rig) == wanted
    other = Rig(tmp_path / "other", "2027-01-04T07:01:30Z")
    apply(other, export_jobs(rig.space, "toml").text)
    assert coming(other) == wanted
    other.close()


def test_a_rule_s_first_occurrence_rolls_back_like_any_other(rig):
    rig.add("job", rrule="FREQ=WEEKLY", start="sat 09:00", workdays="weekdays", roll="previous")
    assert coming(rig, count=2) == ["01-08T09:00", "01-15T09:00"]


def test_a_frequent_job_s_days_off_are_not_listed_where_nothing_would_change(rig, monkeypatch):
    timetable = rig.add("job", cron="* * * * *", workdays="weekdays", roll="next").timetable()
    monkeypatch.delattr(Rolled, "moved")
    assert timetable.count(rig.now, rig.now + 364 * DAY) == 52 * 5 * 1440


def test_exceptions_keep_their_time_of_day_in_a_new_zone(rig):
    rig.add("job", rrule="FREQ=DAILY;UNTIL=20270108T045959Z", start="tue 10:00")
    skip_occurrence(rig.space, "job", None)
    move_occurrence(rig.space, "job", "wed", "14:00")
    job = rig.edit("job", tz="America/New_York")
    assert coming(rig) == ["01-06T19:00", "01-07T15:00"]
    assert "until 7 January" in schedule_in_words(job)
