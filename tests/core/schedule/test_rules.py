from datetime import datetime, timedelta
from itertools import islice
from random import Random

import pytest
from dateutil.rrule import rrulestr

from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import Context
from cronwise.core.schedule.rrule import expansion
from cronwise.core.schedule.rrule.parser import parse_rule
from cronwise.core.time.instants import format_instant, from_wall, to_wall
from cronwise.operations.jobs.define import preview
from support.rig import instant

NOW = instant("2027-01-04T00:00:00Z")


def times(text, start, zone="UTC", count=4, after="1990-01-01T00:00:00Z", **options):
    timetable = preview({"rrule": text, "start": start, **options}, Context(NOW, zone))
    return [
        format_instant(slot)[:16] for slot in islice(timetable.slots_after(instant(after)), count)
    ]


def random_rule(chance):
    """Of those that dateutil gets through quickly, and reads as the RFC does."""
    freq = chance.choice(["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"])
    parts = {"FREQ": [freq], "INTERVAL": [chance.choice([1, 1, 7, 11])]}
    offered = {"BYHOUR": range(24), "BYMINUTE": range(60), "WKST": ["SU"], "COUNT": range(1, 30)}
    offered["BYDAY"] = ["MO", "WE", "SA", "SU"]
    if freq in ("MONTHLY", "YEARLY"):
        offered |= chance.choice(
            [{"BYDAY": ["1MO", "-1FR", "3SU"]}, {"BYMONTHDAY": [1, 13, 28, -1, -5]}, {}]
        )
        offered |= {"BYMONTH": range(1, 13)}
    for name, values in offered.items():
        if chance.random() < 0.4:
            parts[name] = chance.sample(list(values), 1 if name in ("WKST", "COUNT") else 2)
    if freq in ("MONTHLY", "YEARLY") and "BYDAY" in parts and chance.random() < 0.4:
        parts["BYSETPOS"] = [1, -2]
    return ";".join(f"{name}={','.join(map(str, values))}" for name, values in parts.items())


@pytest.mark.slow
def test_random_rules_agree_with_dateutil_s_replay():
    chance = Random(1)
    for _ in range(150):
        text = random_rule(chance)
        start = datetime(2026, 1, 1) + timedelta(minutes=chance.randrange(500_000))
        wanted = [to_wall(each) for each in islice(rrulestr(text, dtstart=start), 40)]
        walls, found = expansion.RuleWalls(parse_rule(text), to_wall(start)), [-1]
        while len(found) <= 40 and (wall := walls.first(found[-1] + 1)) is not None:
            found.append(wall)
        assert found[1:] == wanted, (text, start)
        for index, wall in list(enumerate(wanted))[::7]:
            assert walls.count(0, wall) == index and walls.first(wall - 999) == wall


@pytest.mark.parametrize(
    ("text", "start", "wanted"),
    [
        ("FREQ=MONTHLY;BYDAY=MO,2TU", "2027-02-01", ["02-01", "02-08", "02-09", "02-15"]),
        ("FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=FR", "2026-06-01", ["01-01", "01-08", "01-07", "01-05"]),
        (
            "FREQ=WEEKLY;BYDAY=MO,TH,FR;BYSETPOS=-2",
            "2026-12-28",
            ["12-31", "01-07", "01-14", "01-21"],
        ),
        ("FREQ=YEARLY;BYYEARDAY=-1,60", "2027-06-01", ["12-31", "02-29", "12-31", "03-01"]),
        (" rrule:freq=daily; until=2027-01-02;", "2027-01-01 23:00", ["01-01", "01-02"]),
    ],
)
def test_rarer_parts_and_spellings(text, start, wanted):
    assert [each[5:10] for each in times(text, start)] == wanted


def test_a_daily_rule_keeps_its_local_time_and_an_hourly_one_follows_the_clock():
    def berlin(text, start):
        return [each[8:] for each in times(text, start, "Europe/Berlin")]

    assert berlin("FREQ=DAILY", "2027-03-27 02:30") == [
        "27T01:30",
        "28T01:00",
        "29T00:30",
        "30T00:30",
    ]
    assert berlin("FREQ=DAILY", "2027-10-30 02:30") == [
        "30T00:30",
        "31T00:30",
        "01T01:30",
        "02T01:30",
    ]
    assert berlin("FREQ=HOURLY", "2027-10-31 01:30") == [
        "30T23:30",
        "31T00:30",
        "31T01:30",
        "31T02:30",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FREQ=SECONDLY;BYSETPOS=2", "another BY part"),
        ("FREQ=SECONDLY;BYHOUR=1;BYSETPOS=2", "never fires"),
        ("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "never fires"),
        ("FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=TU", "never fires"),
        ("FREQ=MONTHLY;BYDAY=9MO;COUNT=3", "never fires"),
        ("FREQ=DAILY;UNTIL=20200101", "never fires"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL"),
        ("FREQ=MONTHLY;BYMONTHDAY=0", "other than 0"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20300101", "not both"),
        ("FREQ=WEEKLY;BYDAY=2TU", "MONTHLY or YEARLY"),
        ("FREQ=DAILY;BYDAYS=MO", "Did you mean 'BYDAY'"),
        ("DTSTART:20270104T090000\nRRULE:FREQ=DAILY", "--start"),
    ],
)
def test_bad_rules_are_refused(rig, text, cause):
    with pytest.raises(BadInput, match=cause):
        rig.add("job", rrule=text, start="2027-01-04 09:00")


def test_an_old_rule_looks_at_no_more_years_than_a_new_one(rig):
    def years_worked_out(start):
        expansion._year.cache_clear()
        rig.add(f"from-{start}", rrule="FREQ=MINUTELY;INTERVAL=7", start=start)
        return expansion._year.cache_info().misses

    assert years_worked_out("2017-01-04") == years_worked_out("2027-01-03")


def test_a_year_of_missed_seconds_is_counted_exactly(rig):
    rig.add(
        "job", rrule="FREQ=SECONDLY;INTERVAL=2;BYHOUR=0", start="2027-01-04 00:00", catch_up="skip"
    )
    rig.jump("2028-01-03T12:00:00Z")
    rig.step()
    assert rig.story("job") == [("missed", "2027-01-04T00:00:02Z", 365 * 1800 - 1)]


def test_with_no_start_it_begins_at_a_round_time_and_a_count_is_run_in_full(rig):
    rig.jump("2027-01-04T09:10:17.500Z")
    rig.add("job", rrule="FREQ=DAILY;BYHOUR=9;COUNT=2")
    rig.live("5d")
    assert [slot for _, slot in rig.started] == ["2027-01-05T09:00:00Z", "2027-01-06T09:00:00Z"]
    assert rig.space.job("job").state == "done"


def test_another_zone_keeps_the_time_of_day(rig):
    rig.add("job", rrule="FREQ=DAILY", start="2027-01-01 09:00", tz="Europe/Berlin")
    assert from_wall(rig.edit("job", tz="America/New_York").due_at).hour == 14


@pytest.mark.parametrize(
    ("rule", "zones", "first_slot"),
    [
        ("FREQ=HOURLY", ["America/New_York"], "09:11"),
        ("FREQ=HOURLY", ["Asia/Tokyo"], "09:11"),
        ("FREQ=HOURLY", ["Asia/Kolkata"], "09:41"),
        # In the new zone, these are 15:11 and 01:11, which were times of the rule in UTC.
        ("FREQ=HOURLY;INTERVAL=6", ["Europe/Berlin"], "14:11"),
        ("FREQ=HOURLY;INTERVAL=4", ["America/New_York", "America/Los_Angeles"], "09:11"),
    ],
)
def test_another_zone_does_not_hold_up_an_hourly_rule(rig, rule, zones, first_slot):
    rig.jump("2027-01-04T09:10:17Z")
    rig.add("job", rrule=rule, tz="UTC")
    for zone in zones:
        rig.edit("job", tz=zone)
    rig.live("12h")
    assert rig.started[0] == ("job", f"2027-01-04T{first_slot}:00Z")


def test_an_hourly_rule_that_is_still_to_start_keeps_its_time_of_day(rig):
    rig.add("job", rrule="FREQ=HOURLY", start="2027-01-05 09:00", tz="UTC")
    assert format_instant(rig.edit("job", tz="America/New_York").due_at) == "2027-01-05T14:00:00Z"


def test_a_count_is_kept_through_another_zone_and_back(rig):
    rig.add("job", rrule="FREQ=HOURLY;INTERVAL=4;COUNT=3", start="2027-01-04 01:00", tz="UTC")
    rig.live("6h")
    rig.edit("job", tz="America/New_York")
    rig.edit("job", tz="UTC")
    rig.live("2d")
    assert [slot[11:16] for _, slot in rig.started] == ["01:00", "05:00", "09:00"]
