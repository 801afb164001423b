import pytest

from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import Context
from cronwise.core.options.period import read_period
from cronwise.core.time.instants import format_instant, parse_instant

# Monday at 10:00, the day after the clocks went forward.
CONTEXT = Context(parse_instant("2027-03-29T08:00:00Z"), "Europe/Berlin")


@pytest.mark.parametrize(
    ("since", "until", "first", "last"),
    [
        ("24h", "now", "03-28T08:00:00", "03-29T08:00:00"),
        ("last week", "-1h", "03-22T08:00:00", "03-29T07:00:00"),
        ("2 hours ago", "90 minutes", "03-29T06:00:00", "03-29T06:30:00"),
        ("yesterday", "Yesterday", "03-27T23:00:00", "03-28T21:59:59.999"),
        ("22:00", "6am", "03-28T20:00:00", "03-29T04:00:00"),
        ("9:00", "11:00", "03-29T07:00:00", "03-29T09:00:00"),
        ("last friday", "sat", "03-25T23:00:00", "03-27T22:59:59.999"),
    ],
)
def test_a_period_is_read_as_people_type_it(since, until, first, last):
    period = read_period(since, until, CONTEXT)
    assert list(map(format_instant, period)) == [f"2027-{first}Z", f"2027-{last}Z"]


@pytest.mark.parametrize(
    ("since", "until", "words"),
    [("2", None, "such as 24h"), ("1h", "2h", "before --since"), (None, "", "--until: ''")],
)
def test_an_unclear_or_empty_period_is_refused(since, until, words):
    with pytest.raises(BadInput, match=words):
        read_period(since, until, CONTEXT)
