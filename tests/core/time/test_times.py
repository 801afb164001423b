import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.time.durations import LONGEST, format_duration, parse_duration, rough_duration
from cronwise.core.time.instants import END_OF_TIME, format_instant
from cronwise.core.time.parsing import parse_time
from cronwise.core.time.zones import zone_name
from support.rig import instant

NOW = instant("2027-01-06T11:00:00Z")  # A Wednesday, and noon in Berlin.


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("500ms", 0.5),
        ("90s", 90),
        ("90", 90),
        ("0.25", 0.25),
        ("1h30m", 5400),
        ("1H 30M", 5400),
        ("1.5h", 5400),
        ("2d", 172_800),
        (" 5 minutes ", 300),
        ("1 hour and 2 minutes", 3720),
        ("hour", 3600),
        ("PT5M", 300),
        ("P1DT1H", 90_000),
        ("P1W", 604_800),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds * 1000


@pytest.mark.parametrize(
    "text", ["", "soon", "-5m", "1h30", "5x", "1e3", "nan", "1..5s", "P1M", "1 month", "9" * 5000]
)
def test_bad_durations(text):
    with pytest.raises(BadInput):
        parse_duration(text)


@given(st.integers(0, LONGEST))
def test_a_duration_reads_back(length):
    assert parse_duration(format_duration(length)) == length


def test_rough_durations_keep_two_units():
    lengths = ["40ms", "2500ms", "59s", "1m", "3h12m5s", "2d5m", "400d23h"]
    expected = ["40ms", "2.5s", "59s", "1m", "3h 12m", "2d", "400d 23h"]
    assert [rough_duration(parse_duration(text)) for text in lengths] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-02-04T09:00:00Z", "2027-02-04T09:00"),
        ("2027-02-04t09:00:00z", "2027-02-04T09:00"),
        ("2027-02-04T09:00+05:30", "2027-02-04T03:30"),
        ("20270204T090000", "2027-02-04T08:00"),
        ("2027-02-04 09:00", "2027-02-04T08:00"),
        ("2027-02-04 9:00", "2027-02-04T08:00"),
        ("2027-02-04", "2027-02-03T23:00"),
        ("2027/2/4 9pm", "2027-02-04T20:00"),
        ("4 Feb 2027 9am", "2027-02-04T08:00"),
        ("February 4th, 2027 at 12:30 a.m.", "2027-02-03T23:30"),
        ("Thu, 04 Feb 2027 09:00:00 -0500", "2027-02-04T14:00"),
        ("4 jan noon", "2028-01-04T11:00"),
        ("29 feb", "2028-02-28T23:00"),
        ("25/12/2027", "2027-12-24T23:00"),
        ("12/25/2027 9am", "2027-12-25T08:00"),
        ("15:00", "2027-01-06T14:00"),
        ("11:00", "2027-01-07T10:00"),
        ("Tomorrow 9am", "2027-01-07T08:00"),
        ("9am tomorrow", "2027-01-07T08:00"),
        ("fri 18:00", "2027-01-08T17:00"),
        ("WEDNESDAY 9:00", "2027-01-13T08:00"),
        ("wed 13:00", "2027-01-06T12:00"),
        ("next wed 13:00", "2027-01-13T12:00"),
        ("@1798761600", "2027-01-01T00:00"),
        ("in 2h", "2027-01-06T13:00"),
        ("NOW", "2027-01-06T11:00"),
        ("now + 20 minutes", "2027-01-06T11:20"),
        ("now+1h30m", "2027-01-06T12:30"),
        ("now - 2 hours", "2027-01-06T09:00"),
        ("in an hour", "2027-01-06T12:00"),
        ("in half an hour", "2027-01-06T11:30"),
        ("20 min from now", "2027-01-06T11:20"),
        ("9am + 3 days", "2027-01-09T08:00"),
        ("9am + 1 hour", "2027-01-07T09:00"),
        ("2027-03-27 16:00 + 1 week", "2027-04-03T14:00"),
        ("teatime", "2027-01-06T15:00"),
        ("12 noon tomorrow", "2027-01-07T11:00"),
        ("midnight", "2027-01-06T23:00"),
        ("midnight tonight", "2027-01-06T23:00"),
        ("tonight at 9.30pm", "2027-01-06T20:30"),
        ("5pm tomorrow", "2027-01-07T16:00"),
        ("2027-02-04 09:00 UTC", "2027-02-04T09:00"),
        ("2027-02-04 09:00 UTC+3", "2027-02-04T06:00"),
        ("2027-02-04 09:00 EST", "2027-02-04T14:00"),
        ("2027-02-04 09:00 asia/tokyo", "2027-02-04T00:00"),
        ("9am 4 august 2021", "2021-08-04T07:00"),
        ("2021-03-28 02:30", "2021-03-28T01:00"),
        ("2021-10-31 02:30", "2021-10-31T00:30"),
    ],
)
def test_times(text, expected):
    assert format_instant(parse_time(text, "Europe/Berlin", NOW)) == expected + ":00Z"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("03/04/2027", ["2027-04-03", "2027-03-04"]),
        ("3.4.2027 9:00", ["2027-04-03", "2027-03-04"]),
        ("tomorrow 9am CST", ["America/Chicago", "Asia/Shanghai"]),
        ("mon 4 Feb 2027", ["not a Monday"]),
        ("2027-02-30", ["not a time"]),
        ("2027-13-01 09:00", ["not a time"]),
        ("25:00", ["not a time"]),
        ("13pm", ["not a time"]),
        ("9", ["not a time"]),
        ("now + 20", ["not a time"]),
        ("9:00 tonight", ["not a time"]),
        ("", ["not a time"]),
        ("1969-01-01", ["outside"]),
        ("@" + "9" * 30, ["outside"]),
    ],
)
def test_bad_times(text, words):
    with pytest.raises(BadInput) as refusal:
        parse_time(text, "Europe/Berlin", NOW)
    assert all(word in str(refusal.value) for word in words)


PIECES = [
    "0001",
    "9999",
    "2027",
    "12",
    "31",
    "4",
    "am",
    "feb",
    "fri",
    "utc",
    "next",
    "in",
    *"-/.:TZ+@",
]


@given(
    st.lists(st.sampled_from([*PIECES, " "]), max_size=9), st.sampled_from(["UTC", "Asia/Tokyo"])
)
def test_any_text_is_read_or_refused(pieces, zone):
    try:
        assert 0 <= parse_time("".join(pieces), zone, NOW) < END_OF_TIME
    except BadInput as refusal:
        assert str(refusal)


def test_zones_are_read_in_any_case():
    names = [zone_name(text) for text in ("utc", "AMERICA/NEW_YORK", "america/new york", "Local")]
    assert names == ["UTC", "America/New_York", "America/New_York", "local"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Berlin", "'Europe/Berlin'?"),
        ("Europe/Berln", "'Europe/Berlin'?"),
        ("ist", "Asia/Kolkata"),
        ("GMT+3", "Use a name like"),
        ("../../etc/passwd", "unknown time zone"),
        ("Europe", "unknown time zone"),
    ],
)
def test_bad_zones(text, words):
    with pytest.raises(BadInput) as refusal:
        zone_name(text)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [("last monday", "2027-01-04T00:00:00Z"), ("last Wed at 9am", "2026-12-30T09:00:00Z")],
)
def test_last_with_a_weekday_is_before_today(words, wanted):
    assert parse_time(words, "UTC", NOW) == instant(wanted)
