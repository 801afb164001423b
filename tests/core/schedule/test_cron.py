from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.schedule.cron.describe import describe_cron
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.instants import format_instant
from support.rig import instant


def times(expression, start, count, zone="UTC", seed=0):
    slots = Timetable(WallSchedule(CronWalls(parse_cron(expression, seed)), zone)).slots_after(
        instant(start + "Z")
    )
    return [format_instant(slot).removesuffix(":00Z") for slot in islice(slots, count)]


def days(expression, start, count):
    return [time[:10] for time in times(expression, start + "T00:00", count)]


@pytest.mark.parametrize(
    ("expression", "zone", "start", "expected"),
    [
        # Clocks go forward: a fixed time runs at the end of the gap, and only once.
        ("30 2 * * *", "Europe/Berlin", "2021-03-27T12:00", "03-28T01:00 03-29T00:30"),
        ("0,30 2,3 * * *", "Europe/Berlin", "2021-03-27T12:00", "03-28T01:00 03-28T01:30"),
        ("*/30 2 * * *", "Europe/Berlin", "2021-03-27T12:00", "03-29T00:00 03-29T00:30"),
        # Clocks go back: a fixed time runs in the first pass, a wildcard in both.
        ("30 2 * * *", "Europe/Berlin", "2021-10-30T12:00", "10-31T00:30 11-01T01:30"),
        ("30 2 * * *", "Europe/Berlin", "2021-10-31T01:10", "11-01T01:30"),
        ("30 * * * *", "Europe/Berlin", "2021-10-31T00:00", "10-31T00:30 10-31T01:30"),
        ("*/30 2 * * *", "Europe/Berlin", "2021-10-31T00:40", "10-31T01:00 10-31T01:30"),
        # Shifts of half an hour, at midnight, and of a whole day.
        ("15 2 * * *", "Australia/Lord_Howe", "2021-10-02T00:00", "10-02T15:30 10-03T15:15"),
        ("0 0 * * *", "America/Havana", "2021-03-13T12:00", "03-14T05:00 03-15T04:00"),
        ("0 12 * * *", "Pacific/Apia", "2011-12-29T00:00", "12-29T22:00 12-30T22:00 12-31T22:00"),
    ],
)
def test_clock_changes(expression, zone, start, expected):
    found = times(expression, start, len(expected.split()), zone)
    assert [time[5:] for time in found] == expected.split()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 9 13 * 5", "01-01 01-08 01-13 01-15"),
        ("0 9 */2 * 1", "01-11 01-25 02-01"),
        ("0 9 1-31 * 1", "01-01 01-02"),
        ("0 9 * * 7-7", "01-03 01-10"),
        ("0 9 * * fri-sun", "01-01 01-02 01-03 01-08"),
        ("0 9 ? FEB Monday", "02-01 02-08"),
        ("0 9 31 * *", "01-31 03-31"),
        ("0 9 L * *", "01-31 02-28"),
        ("0 9 10,L * *", "01-10 01-31 02-10"),
        ("0 9 LW * *", "01-29 02-26 03-31"),
        ("0 9 1W 5 *", "05-03"),
        ("0 9 31W * *", "01-29 03-31 05-31"),
        ("0 9 * * 5#2", "01-08 02-12"),
        ("0 9 * * fri#5", "01-29 04-30"),
        ("0 9 * * 5L", "01-29 02-26"),
        ("0 9 * * 7#1,6", "01-02 01-03 01-09"),
        ("0 9 5/15 * *", "01-05 01-20 02-05"),
    ],
)
def test_days(expression, expected):
    found = days(expression, "2027-01-01", len(expected.split()))
    assert [day[5:] for day in found] == expected.split()


def test_rare_dates_and_years():
    assert days("0 9 29 2 *", "2096-03-01", 1) == ["2104-02-29"]
    assert days("0 9 29 2 */7", "2088-03-01", 1) == ["2128-02-29"]
    assert days("0 0 9 1 1 * 2030,2150", "2027-01-01", 3) == ["2030-01-01", "2150-01-01"]
    assert days("0 0 30 2 *", "2027-01-01", 1) == []


def test_seven_fields_start_with_seconds():
    found = times("15,45 0 9 * * * *", "2027-01-01T00:00", 2)
    assert found == ["2027-01-01T09:00:15Z", "2027-01-01T09:00:45Z"]


def test_a_random_value_is_drawn_once_for_each_seed():
    draws = [parse_cron("10~20 3 * * *", seed).minutes for seed in range(200)]
    assert set(draws) == {(minute,) for minute in range(10, 21)}
    assert len({time[-5:] for time in times("~ ~ * * *", "2027-01-01T00:00", 9, seed=7)}) == 1


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("0 0 9 * * *", "six cron fields"),
        ("0 22-2 * * *", "22-23,0-2"),
        ("60 * * * *", "'60' is not a valid minute"),
        ("* * * * funday", "'funday' is not a valid day of week"),
        ("*/0 * * * *", "step"),
        ("1,,2 * * * *", "'' is not a valid minute"),
        ("0 0 * * 5#6", "from 1 to 5"),
        ("0 2 * *", "has 4"),
        ("@dayly", "Did you mean '@daily'"),
    ],
)
def test_bad_expressions_name_the_cause(expression, words):
    with pytest.raises(BadInput) as refusal:
        parse_cron(expression)
    assert words in str(refusal.value)


@given(st.lists(st.text("0123456789*/-,~#?LWjanmo²", min_size=1, max_size=5), max_size=8))
def test_any_text_is_read_or_refused(fields):
    try:
        pattern = parse_cron(" ".join(fields))
    except BadInput:
        return
    assert describe_cron(pattern)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("@daily", "at 00:00 every day"),
        ("@hourly", "every hour"),
        ("* * * * *", "every minute"),
        ("*/10 * * * * * *", "every 10 seconds"),
        ("*/90 * * * *", "every hour"),
        ("*/25 * * * *", "every hour at :00, :25 and :50"),
        ("5 */2 * * *", "every 2 hours at :05"),
        ("*/15 9-17 * * 1-5", "every 15 minutes from 09:00 to 17:45 on Monday to Friday"),
        ("0 9 13 * 5", "at 09:00 on day 13 of the month, and also on Friday"),
        ("0 9 */15 * 1", "at 09:00 on day 1, 16 and 31 of the month, but only on Monday"),
        ("0 9 * jan 5L", "at 09:00 on the last Friday of the month in January"),
    ],
)
def test_words(expression, words):
    assert describe_cron(parse_cron(expression)) == words


# Each is a few hours before a change of the clocks. All are past, since laws change coming ones.
NIGHTS = [
    ("Europe/Berlin", "2021-03-27T20:00Z"),
    ("Europe/Berlin", "2021-10-30T20:00Z"),
    ("Europe/Dublin", "2021-10-30T20:00Z"),
    ("America/New_York", "2021-03-14T02:00Z"),
    ("America/New_York", "2021-11-07T01:00Z"),
    ("America/Havana", "2021-03-14T00:00Z"),
    ("America/Havana", "2021-11-07T00:00Z"),
    ("America/Sao_Paulo", "2018-02-17T21:00Z"),
    ("Australia/Lord_Howe", "2021-04-03T10:00Z"),
    ("Australia/Lord_Howe", "2021-10-02T10:00Z"),
    ("Antarctica/Troll", "2021-10-30T20:00Z"),
    ("Pacific/Apia", "2011-12-30T05:00Z"),
    ("Africa/Sao_Tome", "2018-12-31T20:00Z"),
]


@st.composite
def fields(draw, low, high, likely):
    """A field's text, with the values that it stands for worked out separately."""
    value = st.one_of(st.sampled_from(likely), st.integers(low, high))
    terms, values = [], set()
    for _ in range(draw(st.integers(1, 2))):
        first, last = sorted([draw(value), draw(value)])
        step = draw(st.integers(1, 20))
        text, matched = draw(
            st.sampled_from(
                [
                    ("*", range(low, high + 1)),
                    (f"*/{step}", range(low, high + 1, step)),
                    (f"{first}", [first]),
                    (f"{first}-{last}", range(first, last + 1)),
                    (f"{first}-{last}/{step}", range(first, last + 1, step)),
                ]
            )
        )
        terms.append(text)
        values.update(matched)
    return ",".join(terms), values


def minute_by_minute(minute, hour, day, weekday, zone, start, end):
    """What cron does: wake each minute, read the wall clock, and allow for its having moved."""

    def matches(wall):
        by_day, by_weekday = (
            wall.day in day[1],
            bool({wall.isoweekday(), wall.isoweekday() % 7} & weekday[1]),
        )
        starred = day[0][0] == "*" or weekday[0][0] == "*"
        today = (by_day and by_weekday) if starred else (by_day or by_weekday)
        return today and wall.hour in hour[1] and wall.minute in minute[1]

    one = timedelta(minutes=1)
    wildcard = "*" in (minute[0][0], hour[0][0])
    reached = start.astimezone(zone).replace(tzinfo=None)
    for count in range(1, (end - start) // one + 1):
        now = start + count * one
        wall = now.astimezone(zone).replace(tzinfo=None)
        passed = (wall - reached) // one
        if wildcard or passed > 180:
            fires = matches(wall)
        else:
            fires = any(matches(wall - back * one) for back in range(passed))
        reached = max(reached, wall)
        if fires:
            yield round(now.timestamp() * 1000)


@settings(max_examples=400)
@given(
    minute=fields(0, 59, [0, 15, 30]),
    hour=fields(0, 23, [0, 1, 2, 3, 23]),
    day=fields(1, 31, [1, 14, 28, 31]),
    weekday=fields(0, 7, [0, 6, 7]),
    night=st.sampled_from(NIGHTS),
    begin=st.integers(0, 8 * 3_600_000),
)
def test_agrees_with_a_minute_by_minute_reference(minute, hour, day, weekday, night, begin):
    zone, start = night[0], datetime.fromisoformat(night[1]).astimezone(UTC)
    end = start + timedelta(hours=30)
    after, up_to = instant(night[1]) + begin, round(end.timestamp() * 1000)
    reference = minute_by_minute(minute, hour, day, weekday, ZoneInfo(zone), start, end)
    expected = [slot for slot in reference if slot > after]

    timetable = Timetable(
        WallSchedule(CronWalls(parse_cron(f"{minute[0]} {hour[0]} {day[0]} * {weekday[0]}")), zone)
    )
    found = list(islice(timetable.slots_after(after), len(expected) + 1))
    assert [slot for slot in found if slot <= up_to] == expected
    assert timetable.count(after, up_to) == len(expected)
    assert timetable.newest(3, after, up_to) == expected[-3:]
