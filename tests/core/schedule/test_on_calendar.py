import os
import random
import re
import subprocess
from collections import Counter
from datetime import UTC, datetime
from itertools import islice

import pytest

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.options.kinds import Context
from cronwise.core.schedule.on_calendar.as_cron import as_cron
from cronwise.core.schedule.on_calendar.parser import parse_event
from cronwise.core.time.durations import DAY, HOUR, SECOND
from cronwise.core.time.instants import format_instant, parse_instant
from cronwise.core.time.zones import load_zone, offset_at
from support.waiting import need

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"]
DAYS = ["Mon", "Tuesday", "wed", "THU", "Friday", "Sat", "sun"]
WORDS = "minutely hourly daily Weekly monthly quarterly semiannually yearly annually"
TIMES = 8


def timetable(text, zone="UTC"):
    return timetable_of(
        apply_options(JobSpec(command=":"), {"on_calendar": text}, Context()), zone, 0, 0
    )


def first(table, start, count=TIMES):
    return list(islice(table.slots_after(start), count))


def generated(draw):
    def term(low, high):
        a, b = sorted(draw.randint(low, high) for _ in "ab")
        step = draw.randint(1, max(1, (b - a) // 2))
        return draw.choice([f"{a}", f"{b:02}", f"{a}..{b}", f"{a}..{b}/{step}", f"{a}/{step}"])

    def values(low, high, star=0.35):
        terms = (term(low, high) for _ in range(draw.choice([1, 1, 1, 2, 3])))
        return "*" if draw.random() < star else ",".join(terms)

    def weekdays():
        a, b = sorted(draw.choices(range(7), k=2))
        return draw.choice([DAYS[a], DAYS[b], f"{DAYS[a]}..{DAYS[b]}", f"{DAYS[a]}-{DAYS[b]}"])

    year = draw.choice(["", "*-", "*-", "*-", f"{values(2026, 2040)}-", f"{values(26, 40)}-"])
    day = f"~{values(2, 20, 0.05)}" if draw.random() < 0.2 else f"-{values(1, 31)}"
    second = draw.choice(["", "", ":00", f":{values(0, 59, 0.1)}"])
    parts = [
        ",".join(weekdays() for _ in range(draw.randint(1, 2))) * (draw.random() < 0.4),
        f"{year}{values(1, 12, 0.6)}{draw.choice([day] * 19 + ['~1'])}" * (draw.random() < 0.7),
        f"{values(0, 23)}:{values(0, 59, 0.1)}{second}" * (draw.random() < 0.85),
    ]
    text = " ".join(filter(None, parts)) or draw.choice(WORDS.split())
    if draw.random() < 0.01:
        text = draw.choice([f"@{draw.randint(18 * 10**8, 2 * 10**9)}", "*:*:0/2.5", "1:2:3.0"])
    return f"{text} {draw.choice(ZONES)}" if draw.random() < 0.2 else text


def ask_systemd(expressions, start, zone, count=TIMES):
    """The times of each expression that systemd accepts."""
    options = [f"--base-time=@{start // SECOND}", f"--iterations={count}"]
    done = subprocess.run(
        [need("systemd-analyze"), "calendar", *options, *expressions],
        env={"PATH": os.environ["PATH"], "TZ": zone, "LC_ALL": "C"},
        capture_output=True,
        text=True,
    )
    answers, pattern = {}, r"(?:elapse|#\d+)" if zone == "UTC" else r"\(in UTC\)"
    for block in filter(str.strip, done.stdout.split("\n\n")):
        stamps = re.findall(rf"{pattern}: \w+ (\S+ \S+) UTC", block)
        moments = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in stamps)
        answers[re.search("form: (.*)", block)[1]] = [int(m.timestamp()) * SECOND for m in moments]
    return answers


def is_near_a_clock_change(instant, zone):
    before, after = (offset_at(instant + h * HOUR, load_zone(zone)) for h in (-2, 2))
    return before != after


def is_overlooked(text, slot, zone):
    """systemd can jump over a time that it gives itself when it is asked just before."""
    return list(ask_systemd([text], slot - SECOND, zone, 1).values()) == [[slot]]


def test_a_repetition_starts_anew_in_each_month():
    (slot,) = first(timetable("*-*-6/11"), parse_instant("2028-12-29T00:00:00Z"), 1)
    assert format_instant(slot)[:10] == "2029-01-06" and is_overlooked("*-*-6/11", slot, "UTC")


@pytest.mark.slow
def test_generated_expressions_give_the_times_that_systemd_gives():
    draw, outcomes, wrong = random.Random(18), Counter(), []
    for local in ZONES * 2:
        start = parse_instant("2027-01-01T00:00:00Z") + draw.randrange(730 * 86400) * SECOND
        expressions = set()
        while len(expressions) < 220:
            expressions.add(generated(draw))
        for text, theirs in ask_systemd(sorted(expressions), start, local).items():
            try:
                event = parse_event(text)
            except BadInput as error:
                assert "fraction of a second" in error.message
                outcomes["refused"] += 1
                continue
            zone, ours = event.zone or local, first(timetable(text, local), start)
            if cron := as_cron(event):
                assert first(timetable_of(JobSpec(cron=cron), zone, 0, 0), start) == ours, text
            end = min(ours[-1:] + theirs[-1:]) if len(ours) == len(theirs) == TIMES else 2**62
            differing = [each for each in {*ours} ^ {*theirs} if each <= end]
            wrong += [
                (text, local, format_instant(each))
                for each in differing
                if not is_near_a_clock_change(each, zone)
                and not (each in ours and is_overlooked(text, each, local))
            ]
            outcomes["as the manual says" if differing else "same"] += 1
    assert wrong == []
    assert outcomes.total() >= 2000 and outcomes["refused"] < 0.05 * outcomes.total()
    assert outcomes["as the manual says"] < 0.01 * outcomes.total()


@pytest.mark.parametrize(
    ("text", "night", "only_ours", "only_systemds"),
    [
        ("02:30", "2027-03-28", ["01:00"], []),
        ("*:30", "2027-03-28", [], []),
        ("02:30", "2027-10-31", [], []),
        ("*:30", "2027-10-31", ["01:30"], []),
    ],
)
def test_the_differences_when_clocks_change_are_those_in_the_manual(
    text, night, only_ours, only_systemds
):
    start, zone = parse_instant(f"{night}T00:00:00Z") - 3 * HOUR, "Europe/Berlin"
    both = first(timetable(text, zone), start), ask_systemd([text], start, zone)[text]
    ours, theirs = (
        {format_instant(t)[11:16] for t in each if t < start + 6 * HOUR} for each in both
    )
    assert (sorted(ours - theirs), sorted(theirs - ours)) == (only_ours, only_systemds)


@pytest.mark.parametrize(
    ("text", "cron"),
    [
        ("daily", "0 0 * * *"),
        ("Mon..Fri 9:30", "30 9 * * 1-5"),
        ("*:0/15", "*/15 * * * *"),
        ("0/2:00", "0 0-22/2 * * *"),
        ("*-*~1 18:00", "0 18 L * *"),
        ("2030-01-02 03:04:05", "5 4 3 2 1 * 2030"),
        ("Mon *-*-1..7", None),
        ("*-02~3", None),
    ],
)
def test_cron_is_used_where_it_means_the_same(text, cron):
    assert as_cron(parse_event(text)) == cron


def test_several_expressions_have_each_instant_once_and_are_counted_exactly():
    draw = random.Random(5)
    fixed = ["Mon..Fri 9,12:00", "12:00", "11:00 UTC", "*-*~1 02:30", "Sat 7:00 America/New_York"]
    for _ in range(40):
        texts = draw.sample([*fixed, "8..13:0/20"], 3)
        start = parse_instant("2027-03-01T00:00:00Z") + draw.randrange(30 * DAY)
        end, whole = start + draw.randrange(20 * DAY), timetable(";".join(texts), "Europe/Berlin")
        parts = [timetable(text, "Europe/Berlin") for text in texts]
        expected = sorted({slot for part in parts for slot in part.oldest(10**4, start, end)})
        assert whole.count(start, end) == len(expected)
        assert first(whole, start, len(expected)) == expected


def test_a_fixed_time_beside_a_wildcard_runs_once_when_the_clocks_go_back():
    start = parse_instant("2027-10-31T00:00:00Z")
    slots = timetable("02:30; *:45", "Europe/Berlin").oldest(9, start, start + 2 * HOUR)
    assert [format_instant(each)[11:16] for each in slots] == ["00:30", "00:45"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*:*/5", "repetition like 0/15"),
        ("0 2 * * *", "not that of a calendar expression"),
        ("Sun..Mon", "runs backwards"),
        ("24:00", "not a valid hour"),
        ("*:0/90", "never repeats"),
        ("daily CEST", "does not name one time zone"),
        ("dayly", "neither a weekday"),
        ("daily;", "not that of a calendar expression"),
        ("*:* UTC; *:* Asia/Tokyo", "one zone"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        timetable(text)
