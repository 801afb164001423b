import re
from datetime import UTC, datetime
from itertools import takewhile

import icalendar
import pytest
import recurring_ical_events

from cronwise.core.time.instants import format_instant
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.jobs.skip_and_move import move_occurrence, skip_occurrence
from support.etc import import_calendar

DAY = 86_400_000


def calendar(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\n{event.strip()}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{body}END:VCALENDAR\n".replace("\n", "\r\n")


def imported(rig, text, **manner):
    file = Input("team.ics", "team.ics", "/", text.encode())
    return import_calendar(
        rig.space, file, {"command": "tell"}, rig.caller, None, ImportOptions(**manner)
    )


def coming(rig, job, count=9):
    return [format_instant(each)[5:16] for each in coming_runs(rig.space.job(job), rig.now, count)]


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "UTC"]
)
@pytest.mark.parametrize(
    "schedule",
    [
        {"rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,FR;COUNT=30", "start": "2026-12-02 10:00"},
        {"rrule": "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;UNTIL=20271130"},
        {"rrule": "FREQ=HOURLY;BYHOUR=1,2,3;BYMINUTE=15"},
        {"cron": "15 2 * * *"},
        {"cron": "*/30 1-3 * * sun"},
        {"cron": "0 9 L * *", "workdays": "DE-BE", "roll": "previous"},
        {"cron": "0 9 13 * fri", "until": "2027-09-01"},
        {"cron": "0 9 * * 5#2"},
        {"every": "36h"},
    ],
)
def test_an_independent_reader_finds_the_times_that_next_gives(rig, schedule, zone):
    rig.jump("1.5s")
    rig.add("job", tz=zone, **schedule)
    third = coming_runs(rig.space.job("job"), rig.now, 3)[-1]
    # This reader also applies an exception to the run whose local time is its time in UTC.
    if zone != "Europe/Berlin" or not re.search("HOURLY|1-3", str(schedule)):
        move_occurrence(rig.space, "job", format_instant(third), format_instant(third + 420_000))
        skip_occurrence(rig.space, "job", None)
    end = rig.now + 370 * DAY

    def within(job):
        slots = takewhile(end.__gt__, job.timetable().slots_after(rig.now))
        return [slot // 1000 for slot in slots]

    text = export_jobs(rig.space, "ics").text
    span = (datetime.fromtimestamp(at / 1000, UTC) for at in (rig.now, end))
    events = recurring_ical_events.of(icalendar.Calendar.from_ical(text)).between(*span)
    assert sorted({round(each.start.timestamp()) for each in events}) == within(
        rig.space.job("job")
    )


def test_the_export_has_stable_uids_its_zones_and_text_that_stays_text(rig):
    words = "a, b; c\\d\nEND:VEVENT " + "é" * 60
    rig.add("job", cron="0 9 * * *", tz="Asia/Kolkata", description=words, remind="5m")
    rig.add("often", every="1s", workdays="weekdays")
    rig.add("by-hand", manual=True)
    first = export_jobs(rig.space, "ics")
    assert [note.partition(":")[0] for note in first.notes] == ["by-hand", "often"]
    assert max(len(line.encode()) for line in first.text.split("\r\n")) <= 75
    rig.edit("job", cron="0 8 * * *")
    old, new = (
        icalendar.Calendar.from_ical(each.text) for each in (first, export_jobs(rig.space, "ics"))
    )
    assert old.events[0]["UID"] == new.events[0]["UID"] != new.events[1]["UID"]
    assert old.events[0]["DESCRIPTION"] == words
    assert [zone["TZID"] for zone in old.timezones] == ["Asia/Kolkata"]


SERIES = """
UID:1
SUMMARY:Team meeting
DTSTART;TZID=W. Europe Standard Time:20270315T090000
RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270420T070000Z
EXDATE;TZID=W. Europe Standard Time:20270323T090000,20270413T090000
RDATE:20270501T120000Z
"""
MOVED = "UID:1\nRECURRENCE-ID:20270330T070000Z\nDTSTART;TZID=Europe/London:20270331T150000"
CANCELLED = "UID:1\nRECURRENCE-ID:20270406T070000Z\nDTSTART:20270406T070000Z\nSTATUS:CANCELLED"


@pytest.mark.parametrize("line_end", ["\r\n", " \t\r\n"])
def test_a_series_with_outlook_s_zone_and_every_kind_of_exception(rig, line_end):
    assert not imported(rig, calendar(MOVED, SERIES, CANCELLED).replace("\r\n", line_end)).errors
    assert rig.space.job("team-meeting").zone == "Europe/Berlin"
    wanted = ["03-15T08:00", "03-16T08:00", "03-31T14:00", "04-20T07:00", "05-01T12:00"]
    assert coming(rig, "team-meeting") == wanted


def test_all_day_floating_old_and_home_made_times(rig):
    rig.zone = "Asia/Tokyo"
    zone = (
        "BEGIN:VTIMEZONE\nTZID:Customized Time Zone\n"
        "BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETFROM:-0400\nTZOFFSETTO:-0500\n"
        "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\n"
        "BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETFROM:-0500\nTZOFFSETTO:-0400\n"
        "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE\n"
    )
    events = [
        "SUMMARY:Birthday\nDTSTART;VALUE=DATE:19550302\nRRULE:FREQ=YEARLY\nEXDATE;VALUE=DATE:20270302",
        "SUMMARY:Floating\nDTSTART:20270302T090000",
        'SUMMARY:Own\nDTSTART;TZID="Customized Time Zone":20270310T090000\n'
        "RRULE:FREQ=WEEKLY;COUNT=2",
        "SUMMARY:Over\nDTSTART:20200302T090000Z",
    ]
    report = imported(rig, calendar(*events, head=zone))
    assert not report.errors and "1 event" in report.warnings[0].message
    assert format_instant(rig.space.job("birthday").due_at) == "2028-03-01T15:00:00Z"
    assert coming(rig, "floating") == ["03-02T00:00"]
    assert coming(rig, "own") == ["03-10T14:00", "03-17T13:00"]


def test_importing_again_goes_by_uid_and_keeps_what_was_done_by_hand(rig):
    one, two = (
        f"UID:{n}\nSUMMARY:Call\nDTSTART:2027020{n}T090000Z\nRRULE:FREQ=WEEKLY" for n in (1, 2)
    )
    imported(rig, calendar(one, two))
    skip_occurrence(rig.space, "call-2", None)
    report = imported(rig, calendar(two.replace("Call", "Renamed")), prune=True)
    assert [job.name for job in report.missing] == ["call"]
    assert rig.space.job("call-2").spec.env["CRONWISE_EVENT_SUMMARY"] == "Renamed"
    assert coming(rig, "call-2", 1) == ["02-09T09:00"]


def test_bad_events_are_named_by_their_line_and_nothing_is_stored(rig):
    bad = ["DTSTART;TZID=Nowhere:20270302T090000", "SUMMARY:No start", "DTSTART:soon"]
    report = imported(
        rig, calendar(*bad, "DTSTART:20270302T090000Z\nRRULE:FREQ=DAILY;INTERVAL=0", SERIES)
    )
    assert [note.line for note in report.errors] == [3, 6, 9, 12]
    assert not rig.space.store.jobs.all(ended_too=True)


def test_an_event_s_text_reaches_the_command_only_in_variables(cronwise):
    summary = "$(touch owned)\\; `touch owned` \\, é"
    event = f"SUMMARY:{summary}\nDESCRIPTION:one\\ntw\n o\nDTSTART:20900302T090000Z"
    (cronwise.folder / "team.ics").write_bytes(calendar(event).encode("utf-16"))
    assert "--command" in cronwise("import", "team.ics", status=2).stderr
    line = 'printf "%s|%s" "$CRONWISE_EVENT_SUMMARY" "$CRONWISE_EVENT_DESCRIPTION"'
    (job,) = cronwise.json("import", "team.ics", "--command", line)["jobs"]
    assert cronwise("run", job["name"]).stdout == "$(touch owned); `touch owned` , é|one\ntwo"
    assert not (cronwise.folder / "owned").exists()


def test_a_start_that_the_clocks_jump_over_keeps_its_time_on_other_days(rig):
    rule, berlin = "FREQ=DAILY;COUNT=3", "Europe/Berlin"
    imported(rig, calendar(f"SUMMARY:Read\nDTSTART;TZID={berlin}:20270328T023000\nRRULE:{rule}"))
    rig.add("typed", rrule=rule, start="2027-03-28 02:30", tz=berlin)
    rig.add("edited", rrule=rule, start="2027-03-28 02:30")
    rig.edit("edited", tz=berlin)
    for name in ("read", "typed", "edited"):
        assert coming(rig, name) == ["03-28T01:00", "03-29T00:30", "03-30T00:30"]
    rig.edit("typed", start="2027-04-01 10:00")
    assert coming(rig, "typed", 1) == ["04-01T08:00"]
    rig.add("at-its-end", rrule=rule, start="2027-03-28 03:00", tz=berlin)
    assert coming(rig, "at-its-end") == ["03-28T01:00", "03-29T01:00", "03-30T01:00"]


def test_a_dtstart_that_does_not_match_is_one_of_the_count(rig):
    event = "SUMMARY:n{0}\nDTSTART:20270301T090000Z\nRRULE:FREQ=WEEKLY;BYDAY=TU;COUNT={0}"
    imported(rig, calendar(event.format(1), event.format(2)))
    assert coming(rig, "n1") == ["03-01T09:00"]
    assert coming(rig, "n2") == ["03-01T09:00", "03-02T09:00"]


def test_the_export_reaches_a_far_time_and_spends_no_room_on_the_past(rig):
    rig.add("far", at="2040-01-01 09:00")
    rig.add("often", every="1m", skip=[f"2027-01-0{day}" for day in range(4, 10)])
    rig.live("1s")
    rig.jump("30d")
    written = export_jobs(rig.space, "ics")
    assert "DTSTART:20400101T090000Z" in written.text
    assert "UNTIL" not in written.text and not written.notes


def test_exceptions_in_a_zone_with_a_long_name_are_folded_and_come_before_the_alarm(rig):
    zone = "<ABCDEF>-1:30<GHIJKL>-2:30,M3.5.0/02:30:15,M10.5.0/03:30:15"
    rig.add("job", cron="0 9 * * *", tz=zone, workdays="weekdays", remind="10m")
    text = export_jobs(rig.space, "ics").text
    assert max(map(len, text.splitlines())) <= 75
    (event,) = icalendar.Calendar.from_ical(text).walk("VEVENT")
    assert {each.dts[0].dt.weekday() for each in event["EXDATE"]} == {5, 6}
    assert "EXDATE" not in event.walk("VALARM")[0]
