"""Dates have one format wherever people read them, and it can be typed back."""

import re

from hypothesis import given
from hypothesis import strategies as st

from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.instants import parse_instant
from cronwise.core.time.parsing import parse_time

NOW = parse_instant("2027-06-15T12:00:00Z")


@given(seconds=st.integers(-500 * 86400, 500 * 86400))
def test_a_time_that_was_shown_can_be_typed_back(seconds):
    instant = NOW + seconds * 1000
    for text in (long_time(instant, "Asia/Tokyo"), short_time(instant, "Asia/Tokyo", NOW)):
        assert re.fullmatch(r"\w{3} \d\d? \w{3}( \d{4})? \d\d:\d\d:\d\d( JST)?", text)
        assert parse_time(text, "Asia/Tokyo", NOW, past=seconds < 0) == instant


def test_events_show_local_dates_but_leave_json_and_a_users_text_alone(cronwise):
    stamp = "2090-01-01T00:00:00Z"
    cronwise("add", "job", "--at", stamp, "true")
    cronwise("edit", "job", "--at", "2090-01-02T00:00:00Z", "--description", stamp)
    cronwise("run", "job")
    shown = cronwise("events", env={"TZ": "Asia/Tokyo"}).stdout
    assert "at 'Sun 1 Jan 2090 09:00' -> 'Mon 2 Jan 2090 09:00'" in shown
    assert f"description unset -> '{stamp}'" in shown
    assert re.search(r"(?m)^(\w{3} \d+ \w{3}) [\d:]{8}  job: run 1 queued for \1 \d\d:\d\d", shown)
    assert cronwise.json("events")[1]["changes"]["at"][0] == stamp
