import re
import shlex
from datetime import UTC, datetime
from itertools import islice, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.options.kinds import Context
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.cron.quartz import quartz_warning
from support.rig import instant

NOW = instant("2027-01-01T00:00:00Z")  # A Friday.


def define(**given):
    base = JobSpec(command="true", tz="Asia/Tokyo")
    return apply_options(base, given, Context(NOW, base.tz, "/"))


def refusal(expression):
    with pytest.raises(BadInput) as caught:
        define(cron=expression)
    return caught.value


def advised(expression):
    """The job that each offer in the advice defines."""
    offers = re.findall(r"(?:--cron )?'[^']+'(?: --tz \S+)?|--(?:every|at) .+", advice(expression))
    words = [shlex.split(each if each[0] == "-" else f"--cron {each}") for each in offers]
    pairs = (zip(each[::2], each[1::2], strict=True) for each in words)
    return [define(**{key[2:]: value.rstrip(".,") for key, value in each}) for each in pairs]


def advice(expression):
    return refusal(expression).fix or ""


def times(spec, count):
    slots = islice(timetable_of(spec, spec.tz, NOW, 0).slots_after(NOW), count)
    return ", ".join(f"{datetime.fromtimestamp(slot / 1000, UTC):%d %H:%M}" for slot in slots)


@pytest.mark.parametrize(
    ("expression", "in_utc"),
    [
        ("0 21-4/2 * * *", "01 12:00, 01 14:00, 01 16:00, 01 18:00, 02 12:00"),
        ("50-10/20 23-0 * * sat-mon", "01 15:10, 01 15:50, 02 14:10, 02 14:50"),
        ("CRON_TZ=America/Lima 15 7 * * 1", "04 12:15, 11 12:15"),
        ('TZ="europe/berlin" @daily', "01 23:00"),
        ("TZ=UTC 0 23-1/2 * * *", "01 01:00, 01 23:00"),
        ("0 9 * * * Europe/Berlin", "01 08:00"),
        ("cron(30 6 ? * TUE *)", "05 06:30, 12 06:30"),
        ("cron(0 8 ? * 2-6 *)", "01 08:00, 04 08:00"),
        ("cron(0 8 ? * 2/2 *)", "01 08:00, 04 08:00"),
        ("cron(0 8 ? * 6L 2027)", "29 08:00"),
        ("cron(0 8 ? * 3#2 *)", "12 08:00"),
        ("cron(0 8 ? * L *)", "02 08:00, 09 08:00"),
        ("cron(0/30 22-2 2 * ? *)", "02 00:00, 02 00:30, 02 01:00"),
        ("cron(0 15 10 * * ?)", "01 10:15"),
        ("0 18 ? * 2 *", "04 09:00"),
        ("0 0 18 * * MON", "04 09:00"),
        ("rate(5 minutes)", "01 00:05, 01 00:10"),
        ("rate(1 day)", "02 00:00, 03 00:00"),
        ("@every 1h30m", "01 01:30, 01 03:00"),
        ("at(2027-01-05T10:00:00)", "05 10:00"),
        ("\u201c0 10\u201311 * * 1, 2\u201d", "04 01:00, 04 02:00, 05 01:00"),
        ("0 10 * * * /usr/bin/backup --all", "01 01:00"),
    ],
)
def test_the_advice_gives_the_times_that_were_meant(expression, in_utc):
    (spec,) = advised(expression)
    assert times(spec, in_utc.count(",") + 1) == in_utc


@pytest.mark.parametrize(
    ("expression", "first_times"),
    [
        ("0 0 9 * * *", ["02 00:00", "08 15:00"]),  # Seconds first, or a year last.
        ("0 0 18 ? * 2", ["04 09:00", "05 09:00"]),  # Quartz's Monday, or Spring's Tuesday.
        ("0 0 18 ? * 7-2 *", ["02 09:00", "03 09:00"]),  # From Saturday, or from Sunday.
    ],
)
def test_both_readings_of_an_ambiguous_expression_are_offered(expression, first_times):
    assert [times(spec, 1) for spec in advised(expression)] == first_times


def test_a_step_carries_on_around_the_end_of_its_field():
    for (place, cycle), step in product([(1, range(24)), (3, range(1, 13)), (4, range(7))], [1, 5]):
        for first, last in product(cycle, cycle):
            if first > last and (place, last) != (4, 0):
                fields = ["0", "0", "*", "*", "*"]
                fields[place] = f"{first}-{last}/{step}"
                pattern = parse_cron(advised(" ".join(fields))[0].cron)
                around = [v for v in cycle if v >= first] + [v for v in cycle if v <= last]
                found = {1: pattern.hours, 3: pattern.months, 4: pattern.days.weekdays}[place]
                assert list(found) == sorted(around[::step])


def test_jenkins_hashes_become_values_that_are_drawn_once():
    def draws(expression):
        (spec,) = advised(expression)
        return [parse_cron(spec.cron, seed) for seed in range(300)]

    assert {(len(each.minutes), each.hours) for each in draws("H 2 * * *")} == {(1, (2,))}
    assert {each.minutes for each in draws("H/20 * * * *")} == {
        (start, start + 20, start + 40) for start in range(20)
    }
    assert {each.minutes for each in draws("H(0-29)/15 * * * *")} == {
        (start, start + 15) for start in range(15)
    }
    monthly = draws("cron('H H(1-3) H * *')")
    assert {each.days.days for each in monthly} == {(day,) for day in range(1, 29)}
    assert {each.hours for each in monthly} == {(1,), (2,), (3,)}
    assert "both day fields" in refusal("H H 1-7 * 1").message
    assert advised("H H 1-7 * 1")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("H 25 * * *", "'25' is not a valid hour"),
        ("cron(0 9 L-2 * ? *)", "is not a valid day of month"),
        ("TZ=Mars/Olympus 0 9 * * *", "unknown time zone"),
    ],
)
def test_what_cannot_be_respelled_is_named(expression, cause):
    assert cause in refusal(expression).message


@given(
    st.sampled_from(["{}", "cron({})", "TZ=UTC {}"]),
    st.lists(
        st.sampled_from(["*", "*", "?", "1", "H", "H/2", "6-2", "7-1/3", "5~2", "L", "2030-2028"]),
        min_size=5,
        max_size=7,
    ),
)
def test_every_offer_parses(form, fields):
    try:
        define(cron=form.format(" ".join(fields)))
    except BadInput as error:
        for offer in re.findall(r"(?<!--every )'([^']+ [*\d~][^']*)'", error.fix or ""):
            assert parse_cron(offer)


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("0 30 8 ? * 2-6 *", "0 30 8 ? * MON-FRI *"),
        ("0 0 18 ? * 6L 2027", "0 0 18 ? * FRIL 2027"),
        ("0 9 ? * 1,3#2", "0 9 ? * SUN,TUE#2"),
        *((same, None) for same in ["0 9 * * 2-6", "0 9 ? * MON#2", "0 9 ? * 0-4", "0 9 ? * */2"]),
    ],
)
def test_weekday_numbers_that_quartz_reads_otherwise_are_pointed_out(expression, named):
    assert re.findall("'(.+)'", quartz_warning(expression) or "") == ([named] if named else [])
    assert not named or quartz_warning(named) is None


def test_the_warning_reaches_the_user(cronwise):
    for command in (["add", "job", "true"], ["next"]):
        assert "Quartz" in cronwise(*command, "--cron", "0 30 8 ? * 2-6 *").stderr
    assert "Quartz" in cronwise("import", "-", input="30 8 ? * 2-6 true\n").stderr
