import re
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from pathlib import Path

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import rule_walls, timetable_of
from cronwise.core.options.kinds import Context
from cronwise.core.schedule.cron.describe import describe_cron
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.rrule.describe import describe_rule

DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
PLACES = {1: "first", 2: "second", 3: "3rd", 4: "fourth", -1: "last", -2: "2nd last"}


def stored(words, **more):
    return apply_options(JobSpec(command=":"), {"every": words, **more}, Context())


def described(spec):
    if spec.cron:
        return describe_cron(parse_cron(spec.cron))
    return describe_rule(rule_walls(spec, "UTC", 0), "UTC")


def slots(spec, start):
    instant = int(start.replace(tzinfo=UTC).timestamp()) * 1000
    timetable = timetable_of(spec, "UTC", instant, 0)
    while instant := timetable.after(instant):
        yield datetime.fromtimestamp(instant / 1000, UTC).replace(tzinfo=None)


MEANINGS = {
    "0 2 * * *": ["day at 2am", "Every Day At 2 A.M.", "daily at 2", "2am", "night at 2"],
    "0 9 * * 1-5": ["weekday at 9", "MON-FRI 9", "from monday to friday at 9 o'clock"],
    "30 7 * * 1,4": ["mon,thu at 7:30", "Mondays and Thurs. 0730", "at half past 7 on mo/th"],
    "30 21 * * 0,6": ["weekend at 9.30pm", "sat & sun evening at 9:30", "weekends at 21h30"],
    "0 0,12 * * 1-6": ["day except sunday at noon and midnight", "mon..sat 12am, 12pm"],
    "0 6 1 * *": ["month on the 1st at 6am", "first of the month at 6", "monthly at 6"],
    "0 18 L * *": ["month on the last day at 18:00", "end of the month at 6pm"],
    "0 17 LW * *": ["last business day of each month at 17"],
    "0 0 * * 3#1,3#3": ["first and third wednesday", "1st wed and 3rd wed of the month"],
    "0 12 4 7 *": ["year on 4 jul at noon", "July 4th at 12", "4th of july, 12 noon"],
    "0 0 L 3,6,9,12 *": ["last day of the quarter"],
    "0 0 1 * 1": ["monday and also the 1st"],
    "15 * * * *": ["hour at :15", "hourly at quarter past", "hour at 15 minutes past the hour"],
    "0 9-17 * * 1-5": ["hour from 9 to 17 on weekdays", "weekday hourly between 9 and 5pm"],
    "*/10 * * * * 0,1,5,6 *": ["10s fri-mon"],
}


@pytest.mark.parametrize("cron", MEANINGS)
def test_words_are_stored_as_a_cron_line(cron):
    assert {words: stored(words).stored() for words in MEANINGS[cron]} == {
        words: {"command": ":", "cron": cron} for words in MEANINGS[cron]
    }


def test_a_length_on_its_own_stays_an_interval():
    lengths = {"day": 86_400, "1w": 604_800, 90: 90, "9.30": 9.3, "every 500ms": 0.5}
    lengths |= {"other day": 172_800, "half hour": 1800, "Every Five Minutes": 300}
    assert {words: stored(words).every / 1000 for words in lengths} == lengths


def test_at_is_the_time_of_day_and_a_zone_can_follow():
    assert stored("1d", at="9:00") == stored(86_400, at=time(9)) == stored("day at 9:00")
    assert stored("1w", at="fri 16:00") == stored("friday at 16")
    assert stored("day", at="9am Asia/Tokyo") == stored("at 09:00 every day (Asia/Tokyo)")
    assert stored("day at 9 asia/tokyo").tz == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("second friday", ["'2 weeks on friday'", "'2nd friday of the month'"]),
        ("3rd day at 7 in the evening", ["'3 days'", "'3rd day of the month'"]),
        ("day at 9 and 5", ["05:00", "17:00"]),
        ("hour from 9 to 5", ["05:00", "17:00"]),
        ("day at 2 and 5pm", ["02:00", "14:00"]),
        ("day 9", ["'day at 9'", "'day 9 of the month'"]),
        ("hour at 15", [":15", "--start 15:00"]),
        ("1:30", ["day at 1:30", "1h30m"]),
        ("biweekly", ["2 weeks", "mon,thu"]),
        ("monday and the 1st", ["also", "only"]),
        ("friday night at 2", ["that day", "the day after"]),
        ("week at 9", ["which day"]),
        ("weekday morning", ["what time", "'weekday morning at 7'"]),
        ("mon at 9 and fri at 17", ["more than one schedule"]),
        ("1 jan and 15 jul", ["more than one schedule"]),
        ("day but the 1st", ["neither"]),
        ("1 month 2 hours", ["neither"]),
        ("day at 9 from monday", ["--start"]),
        ("wekday at 9", ["'weekday'?"]),
        ("day at 25", ["'25' is not a time of day"]),
        ("month on the 32nd", ["1 to 31"]),
        ("0 2 * * *", ["--cron"]),
        ("reboot", ["@reboot"]),
        ("50ms", ["too short"]),
        ("monday " * 80, ["limit of 500"]),
        ("1st last " * 50 + "to", ["--start"]),
        ({"every": "1d", "at": "fri 9:00"}, ["--start"]),
        ({"every": "1d", "at": "9:00 4 jan"}, ["--start"]),
        ({"every": "1h", "at": "9:00"}, ["--start"]),
        ({"every": "day at 9 UTC", "tz": "Asia/Tokyo"}, ["another time zone"]),
        ({"every": "day at 9", "cron": "@daily"}, ["different schedules"]),
        ({"cron": "every weekday at 9 am"}, ["--every 'every weekday at 9 am'"]),
        ({"cron": "2 weeks on friday"}, ["--every '2 weeks on friday'"]),
        ({"rrule": "other friday"}, ["--every 'other friday'"]),
        ({"cron": "daily"}, ["@daily"]),
        ({"cron": "0 9 * mon"}, ["five fields"]),
    ],
)
def test_what_is_unclear_is_refused_with_a_way_forward(options, said):
    options = options if isinstance(options, dict) else {"every": options}
    with pytest.raises(BadInput) as refusal:
        apply_options(JobSpec(command=":"), options, Context())
    assert [each for each in said if each not in str(refusal.value)] == []


def test_the_manual_s_examples_are_read_or_refused_as_it_says():
    page = (Path(__file__).parents[3] / "docs/reference/schedules.md").read_text()
    good, bad = page.split("## Schedules in words")[1].split("\n## ")[0].split("| Refused")
    refused = re.findall(r"(?m)^\| `(.*?)` \| (.*) \|", bad)
    accepted = re.findall(r"(?m)^\| `(\w.*?)`", good)
    accepted += [words for _, fixes in refused for words in re.findall("`(.*?)`", fixes)]
    assert refused and len([*map(stored, accepted)]) > 15
    for words, _ in refused:
        with pytest.raises(BadInput, match="ambiguous"):
            stored(words)


def some(values, most=3):
    return st.lists(st.sampled_from(list(values)), min_size=1, max_size=most, unique=True)


@st.composite
def schedules(draw):
    """Words, with their meaning: a test of a day given the starting day, and the times of day."""

    def one(*choices):
        return draw(st.sampled_from(choices))

    def joined(items):
        return one(",", ", ", " and ").join(items)

    def from_end(day):
        return day.day - monthrange(day.year, day.month)[1] - 1

    def nth(number):
        ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 20 % 10 * (number // 10 != 1), "th")
        return f"{number}{ending}" if number > 0 else PLACES[number]

    def clock(minutes):
        hour, minute = divmod(minutes, 60)
        on_twelve = f"{hour % 12 or 12}{one(':', '.')}{minute:02}" if minute else hour % 12 or 12
        return one(f"{hour:02}:{minute:02}", f"{on_twelve}{one('', ' ')}{'ap'[hour // 12]}m")

    def months_apart(day, start):
        return ((day.year - start.year) * 12 + day.month - start.month) % n

    def weeks_apart(day, start):  # Counted between the ends of the weeks' runs.
        ends = [each + timedelta((max(days) - each.weekday()) % 7) for each in (day, start)]
        return (ends[0] - ends[1]).days // 7 % n

    def working_place(day):
        month = (day.replace(day=each) for each in range(1, day.day - from_end(day)))
        working = [each for each in month if each.weekday() < 5]
        index = working.index(day) if day in working else 99
        return {index + 1, index - len(working)}

    n, days, months = draw(st.integers(1, 3)), draw(some(range(7))), draw(some(range(12)))
    dates, places = draw(some([*range(1, 29), -1, -2])), draw(some(PLACES, 2))
    names = joined(one(DAYS[day], DAYS[day][:3], f"{DAYS[day]}s") for day in days)
    first, last = draw(st.lists(st.integers(0, 6), min_size=2, max_size=2, unique=True))
    on_dates, in_places = joined(map(nth, dates)), joined(PLACES[each] for each in places)

    def has_date(day):
        return day.day in dates or from_end(day) in dates

    kinds = {
        "day": lambda d, s: True,
        "weekday": lambda d, s: d.weekday() < 5,
        "weekend": lambda d, s: d.weekday() >= 5,
        names: lambda d, s: d.weekday() in days,
        f"day except {names}": lambda d, s: d.weekday() not in days,
        f"{DAYS[first][:3]}{one('-', ' to ')}{DAYS[last]}": lambda d, s: (
            (d.weekday() - first) % 7 <= (last - first) % 7
        ),
        f"{n} days": lambda d, s: (d - s).days % n == 0,
        f"{n} weeks on {names}": lambda d, s: d.weekday() in days and not weeks_apart(d, s),
        f"{n} months on the {on_dates}": lambda d, s: has_date(d) and not months_apart(d, s),
        f"the {on_dates} of {joined(MONTHS[each] for each in months)}": lambda d, s: (
            has_date(d) and d.month - 1 in months
        ),
        f"the {on_dates} but only on {names}": lambda d, s: has_date(d) and d.weekday() in days,
        f"{in_places} {DAYS[first]} of the month": lambda d, s: (
            d.weekday() == first and {(d.day + 6) // 7, from_end(d) // 7} & {*places}
        ),
        f"{in_places} weekday of the month": lambda d, s: working_place(d) & {*places},
    }
    on_days = one(*kinds)
    if on_days == names and draw(st.booleans()):
        step, (begin, end) = one(20, 30, 60, 90), one((540, 1020), (510, 735), (0, 1380))
        times = range(begin, end + 1, step)
        at_times = f"{step} minutes from {clock(begin)} to {clock(end)}"
    else:
        times = draw(some(range(0, 1440, 15)))
        at_times = f"at {joined(map(clock, times))}"
    words = one(
        f"{on_days} {at_times}", f"every {on_days}, {at_times}", f"{at_times} every {on_days}"
    )
    return one(str.lower, str.upper, str.title)(words), kinds[on_days], sorted(times)


@settings(max_examples=150)
@given(schedules(), st.dates(date(2027, 1, 1), date(2029, 1, 1)))
def test_words_give_the_times_that_they_say_as_does_what_is_stored(schedule, first_day):
    words, is_its_day, times = schedule
    start = datetime.combine(first_day, time(10, 5))
    days = (first_day + timedelta(each) for each in range(10_000))
    meant = (
        datetime.combine(day, time(*divmod(each, 60)))
        for day in days
        if is_its_day(day, first_day)
        for each in times
    )
    expected = list(islice((each for each in meant if each > start), 12))
    spec = stored(words)
    assert list(islice(slots(spec, start), 12)) == expected
    if spec.rrule and not ("WEEKLY" in spec.rrule and "BYSETPOS" in spec.rrule):
        # dateutil counts the positions of its first week from the start, and not as RFC 5545 does.
        assert list(islice(rrulestr(spec.rrule, dtstart=start), 12)) == expected
    if "but only the" not in described(spec) and " at hour " not in described(spec):
        assert list(islice(slots(stored(described(spec)), start), 12)) == expected


@pytest.mark.parametrize(
    "cron",
    [
        "*/15 9-17 * * 1-5",
        "5,35 */2 1-7,L 1-3,12 *",
        "*/10 1,5,9-12 * * 1,5L",
        "15 8-18 15W * *",
        "0 9 13 * 5",
        "0 9 */2 * 1",
        "5 * * * * * 2030",
        "5,10 1-20 * * * * *",
    ],
)
def test_what_is_printed_for_a_cron_line_reads_back(cron):
    spec, start = JobSpec(cron=cron), datetime(2027, 1, 1)
    read_back = stored(described(spec))
    assert list(islice(slots(read_back, start), 200)) == list(islice(slots(spec, start), 200))


PIECES = (
    "day week month year quarter hour minute second weekday mon fri jan 1st 2nd last other 0 2 9 "
    "31 2030 9:30 :15 1.5 pm at on the of in from to between , also only except past night nearest"
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7))
def test_any_words_are_read_or_refused(pieces):
    try:
        spec = stored(" ".join(pieces))
    except BadInput as refusal:
        assert str(refusal).startswith("--every: ")
    else:
        assert spec.every or described(spec)
