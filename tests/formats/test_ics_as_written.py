"""Calendars as programs really write them. Each case is read both as jobs and as times to avoid."""

import time
from datetime import datetime

import icalendar
import pytest

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.time.instants import format_instant, parse_instant
from cronwise.core.time.zones import forget_zone_rules, spans_from
from cronwise.formats.ics_jobs import read_as_jobs, read_as_windows
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from support.etc import import_calendar

NOW = parse_instant("2030-12-01T00:00:00Z")
DAYS = "DTSTART;VALUE=DATE:20310107\nRRULE:FREQ=DAILY;COUNT=3\n"
NINE = "DTSTART;TZID=Europe/Berlin:20310107T090000\nRRULE:FREQ=DAILY;COUNT=3\n"
MOVED = "RECURRENCE-ID:20310108T080000Z\nDTSTART:20310120T080000Z\n"


def calendar(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\nUID:1\n{event.strip()}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\n{head}{body}END:VCALENDAR\n"


def imported(rig, text, **manner):
    file = Input("team.ics", "team.ics", "/", text.encode())
    return import_calendar(
        rig.space, file, {"command": "tell"}, rig.caller, None, ImportOptions(**manner)
    )


def own_zone(summer="BYMONTH=4;BYDAY=1SU", winter="BYMONTH=10;BYDAY=-1SU"):
    parts = [("DAYLIGHT", "-0600", "-0500", summer), ("STANDARD", "-0500", "-0600", winter)]
    body = "".join(
        f"BEGIN:{kind}\nDTSTART:16010101T020000\nTZOFFSETFROM:{old}\nTZOFFSETTO:{new}\n"
        f"RRULE:FREQ=YEARLY;{rule}\nEND:{kind}\n"
        for kind, old, new, rule in parts
    )
    return f"BEGIN:VTIMEZONE\nTZID:Office\n{body}END:VTIMEZONE\n"


def starts(text):
    parsed = read_as_jobs(text, JobSpec(tz="UTC"), NOW)
    windows, problems = read_as_windows(text, "UTC", NOW)
    assert not parsed.errors and not problems
    tables = [timetable_of(each.spec, each.spec.tz, 0, 0) for each in parsed.entries]
    slots = sorted(slot for table in tables for slot in table.slots_after(NOW))
    assert {each.start for each in windows if each.start > NOW} <= set(slots)
    assert all(any(start <= slot < end for start, end, _ in windows) for slot in slots)
    return " ".join(format_instant(slot)[5:13] for slot in slots)


@pytest.mark.parametrize(
    ("series", "written", "hour"),
    [
        (DAYS, ";TZID=W. Europe Standard Time:20310108T000000", "00"),
        (DAYS, ";TZID=America/Lima:20310108T000000", "00"),
        (DAYS, ":20310108T000000Z", "00"),
        (DAYS, ":20310108T060000Z", "00"),
        (NINE, ";VALUE=DATE:20310108", "08"),
        (NINE, ":20310108T090000", "08"),
        (NINE, ":20310108T090000Z", "08"),
        (NINE, ";TZID=Asia/Tokyo:20310108T170000", "08"),
    ],
)
def test_an_exception_of_another_type_or_zone_finds_its_occurrence(series, written, hour):
    rest = f"01-07T{hour} 01-09T{hour}"
    assert starts(calendar(f"{series}EXDATE{written}")) == rest
    assert starts(calendar(series, f"RECURRENCE-ID{written}\nSTATUS:CANCELLED")) == rest
    moved = f"RECURRENCE-ID{written}\nDTSTART:20310120T000000Z"
    assert starts(calendar(series, moved)) == f"{rest} 01-20T00"


def test_a_midnight_in_utc_needs_a_zone_if_it_could_mean_two_days():
    event = f"{DAYS}EXDATE:20310107T230000Z"
    assert starts(calendar(event, head="X-WR-TIMEZONE:Europe/Oslo\n")) == "01-06T23 01-08T23"
    (problem,) = read_as_windows(calendar(event), "UTC", NOW)[1]
    assert "two occurrences" in problem.message


@pytest.mark.parametrize(
    ("events", "extra"),
    [
        ([f"{NINE}EXDATE:20310108T080000Z", MOVED], ""),
        ([f"{NINE}EXDATE;VALUE=DATE:20310108", MOVED], ""),
        ([NINE, f"{MOVED}SEQUENCE:2\nSTATUS:CANCELLED", f"{MOVED}SEQUENCE:1"], ""),
        ([NINE, f"{MOVED}SEQUENCE:2", f"{MOVED}SEQUENCE:1\nSTATUS:CANCELLED"], " 01-20T08"),
    ],
)
def test_the_last_word_on_a_moved_occurrence_counts(events, extra):
    assert starts(calendar(*events)) == f"01-07T08 01-09T08{extra}"


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=DAILY;COUNT=2\nRRULE:COUNT=2;INTERVAL=1;FREQ=DAILY\nRRULE:\nEXDATE:",
        "freq=weekly; byday=tu, we,;;count=2;BYMONTH=;X-A=b;",
        "FREQ=DAILY;COUNT=-1;UNTIL=20310108",
        "FREQ=DAILY;COUNT=9;UNTIL=20310108T080000Z",
        "FREQ=DAILY;COUNT=2;UNTIL=20320101",
    ],
)
def test_a_sloppy_rule_with_one_meaning_is_read_and_so_is_text_around_the_calendar(rule):
    text = calendar(f"DTSTART:20310107T080000Z\nRRULE:{rule}")
    assert starts(f"Warning: slow\n{text}<!-- cached -->") == "01-07T08 01-08T08"
    with pytest.raises(BadInput, match="not a whole"):
        starts(text + text[:-20])


@pytest.mark.parametrize(
    ("more", "problems"),
    [
        ("", 0),
        ("RRULE:FREQ=ODD;UNTIL=20170101", 0),
        ("RRULE:FREQ=DAILY;COUNT=5", 0),
        ("RRULE:FREQ=DAILY", 1),
        ("RDATE:20310101T000000Z", 1),
        ("DTEND:20310101T000000Z", 1),
    ],
)
def test_an_unreadable_event_is_a_problem_only_if_it_could_still_matter(more, problems):
    text = calendar(f"DTSTART;TZID=Nowhere:20160510T100000\n{more}")
    assert len(read_as_windows(text, "UTC", NOW)[1]) == problems


@pytest.mark.parametrize(
    ("summer", "wanted"),
    [
        ("BYMONTH=4;BYDAY=1SU", "03-31T16 04-07T15"),
        ("BYMONTH=4;BYDAY=FR;BYMONTHDAY=2,3,4,5,6,7,8", "03-31T16 04-07T15"),
        ("BYMONTH=4;BYMONTHDAY=8", "03-31T16 04-07T16"),
        ("BYMONTH=4;BYDAY=1SU;UNTIL=20320101T000000Z", "03-31T16 04-07T15"),
        ("BYMONTH=4;BYDAY=1SU;UNTIL=20310101T000000Z", "03-31T16 04-07T16"),
    ],
)
def test_a_zone_of_the_file_s_own_keeps_its_changes_also_in_an_export(rig, summer, wanted):
    event = "SUMMARY:own\nDTSTART;TZID=Office:20310331T100000\nRRULE:FREQ=WEEKLY;COUNT=2"
    text = calendar(event, head=own_zone(summer))
    assert starts(text) == wanted
    imported(rig, text)
    assert starts(export_jobs(rig.space, "ics").text) == wanted
    rig.add("copy", cron="@daily", tz=rig.space.job("own").zone)


def test_an_export_gives_each_change_in_the_time_before_it_and_is_never_empty(rig):
    assert icalendar.Calendar.from_ical(export_jobs(rig.space, "ics").text).subcomponents
    rig.add("job", cron="0 9 * * *", tz="Europe/Berlin")
    (zone,) = icalendar.Calendar.from_ical(export_jobs(rig.space, "ics").text).timezones
    changes = {each.name: each.DTSTART for each in zone.subcomponents if "RRULE" in each}
    assert changes == {"DAYLIGHT": datetime(2027, 3, 28, 2), "STANDARD": datetime(2027, 10, 31, 3)}


def test_a_system_zone_whose_daylight_saving_is_negative(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "IST-1GMT0,M10.5.0,M3.5.0/1")
        time.tzset()
        forget_zone_rules()
        spans = [span for span, _ in zip(spans_from(NOW, "local"), range(9), strict=False)]
    time.tzset()
    forget_zone_rules()
    assert all(a == b for a, b in zip(spans, spans_from(NOW, "Europe/Dublin"), strict=False))


def test_a_count_holds_over_centuries():
    spec = JobSpec(rrule="FREQ=YEARLY;INTERVAL=70;COUNT=4", start=NOW)
    table = timetable_of(spec, "UTC", 0, 0)
    years = [format_instant(slot)[:4] for slot in table.oldest(9, 0, NOW * 20)]
    assert years == ["2030", "2100", "2170", "2240"]
