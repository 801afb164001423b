"""Listing a range of slots in one pass gives what asking for each in turn gives."""

import random
from itertools import islice, takewhile

import pytest

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.time.durations import DAY, HOUR
from cronwise.core.time.instants import format_instant, parse_instant
from cronwise.core.time.zones import clock_changes

NEW_YEAR = parse_instant("2027-01-01T00:00:00Z")
ZONES = [
    "Europe/Berlin",
    "America/Santiago",
    "America/Havana",
    "Australia/Lord_Howe",
    "Africa/Cairo",
]
MOST = 300


@pytest.mark.parametrize(
    "schedule",
    [
        {"cron": "30 2 * * *"},
        {"cron": "0,30 0,23 * * *"},
        {"cron": "15 */6 * * sat,sun"},
        {"cron": "*/5 0-3 * * *"},
        {"cron": "*/5 0-3 * * sun"},
        {"cron": "0 9 1,15 * mon"},
        {"rrule": "FREQ=HOURLY;INTERVAL=5;BYMINUTE=0,20"},
        {"rrule": "FREQ=DAILY;BYHOUR=0,2;BYMINUTE=30;COUNT=400"},
        {"rrule": "FREQ=MONTHLY;BYDAY=SA,SU;BYSETPOS=1,-1;UNTIL=20271001T000000Z"},
        {"on_calendar": "Sun 02:30; 23:45 Asia/Tokyo"},
        {"every": 7 * HOUR + 1},
        {"every": HOUR // 2},
        {"at": NEW_YEAR + 86 * DAY},
    ],
    ids=str,
)
def test_a_range_has_the_same_slots_as_stepping_through_it(schedule):
    chance = random.Random(str(schedule))
    for _ in range(16):
        zone, options = chance.choice(ZONES), dict(schedule)
        change = chance.choice(list(clock_changes(zone, NEW_YEAR, NEW_YEAR + 365 * DAY))).at
        after = change + chance.choice([-1, 0, chance.randrange(-9 * DAY, DAY)])
        up_to = after + chance.choice([1, HOUR, 3 * DAY, 20 * DAY, 400 * DAY])
        if roll := chance.choice([None, "skip", "next", "previous"]):
            options |= {"workdays": "weekdays", "roll": roll}
        if chance.random() < 0.4:
            options["skip"] = [format_instant(change + 2 * DAY)[:10]]
            options["also"] = [format_instant(change + each) for each in (0, HOUR)]
        timetable = timetable_of(JobSpec(command="true", **options), zone, NEW_YEAR, 1)
        stepped = list(islice(takewhile(up_to.__ge__, timetable.slots_after(after)), MOST))
        assert list(islice(timetable.between(after, up_to), MOST)) == stepped, (zone, options)
