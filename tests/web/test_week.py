"""What the pages of a week and a day show. The browser tests cover the main paths."""

import html
import re

import pytest

from cronwise.core.time.durations import DAY, HOUR
from cronwise.operations.insight import timelines
from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.planning.agenda import Budget
from cronwise.operations.planning.bookings import book
from cronwise.web.common.viewer import CHOSEN_ZONE
from support.web import WebRig


@pytest.fixture
def rig(tmp_path):
    """On Monday 4 January 2027 at midnight, UTC, for the server too."""
    rig = WebRig(tmp_path / "rig", "2027-01-04T00:00:00Z")
    rig.site.open = rig._open
    yield rig
    rig.close()


@pytest.fixture
def client(rig):
    return rig.client(rig.token("viewer"))


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def entries(client, query=""):
    text = client.get(f"/week/day?{query}").text
    return [plain(each) for each in re.findall(r'<li class="\w+">(.*?)</li>', text)]


def captions(client, query=""):
    text = client.get(f"/week?{query}").text
    return re.findall(r'aria-label="(\w+ \d+ \w+: [^"]*)"', text)


def test_a_run_over_midnight_is_on_both_days(rig, client):
    rig.add("job", cron="0 23 * * *", duration="2h")
    assert entries(client, "date=2027-01-05") == [
        "Mon 4 Jan 23:00 to 01:00 expected",
        "23:00 to Wed 6 Jan 01:00 expected",
    ]
    rig.live("25h", finishing=False)
    assert entries(client)[0] == "Mon 4 Jan 23:00 to 01:00 running"
    rig.finish()
    assert entries(client, "date=2027-01-04") == ["23:00 to Tue 5 Jan 01:00 succeeded"]


def test_missed_slots_are_shown_when_they_were_due(rig, client):
    rig.add("job", cron="0 0 * * *", catch_up="skip")
    rig.step()
    rig.jump("73h")
    rig.step()
    assert captions(client, "weeks=-1") == [
        "Tue 5 Jan: missed, missed",
        "Wed 6 Jan: missed, missed",
    ]
    assert captions(client)[0] == "Thu 7 Jan: missed, missed"
    assert entries(client, "date=2027-01-06") == ["Tue 5 Jan 00:00 to Thu 7 Jan 00:00 3 missed"]


def test_a_cancelled_job_is_listed_only_where_it_ran(rig, client):
    rig.add("job", cron="0 2 * * *")
    rig.live("3h")
    cancel_jobs(rig.space, ["job"], kill=False)
    assert captions(client) == ["Mon 4 Jan: 02:00, succeeded"]
    assert "/jobs/job" not in client.get("/week?weeks=1").text


def test_a_job_of_every_second_is_a_band_in_which_a_failure_still_shows(rig, client):
    rig.add("probe", every="1s")
    rig.jump("295s")  # Its runs then straddle a step of the day's axis.
    rig.edit("probe", catch_up="skip")
    rig.live("1s", finishing=False)
    rig.finish(exit_code=1)
    rig.live("9s")
    shown = entries(client)
    assert [each for each in shown if "failed" in each] == ["00:04 failed"]
    assert len([each for each in shown if "succeeded" in each]) == 1
    assert re.fullmatch(r"00:05 to Tue 5 Jan 00:00 86,09\d expected", shown[-1])
    assert captions(client)[:2] == ["Mon 4 Jan: many, failed", "Tue 5 Jan: many, frequent"]
    assert client.get("/week").text.count("<rect") <= 5


@pytest.mark.parametrize(
    ("zone", "day", "hours", "length"),
    [
        ("Europe/Berlin", "2027-03-28", [0, 1, *range(3, 24)], "23"),
        ("Europe/Berlin", "2027-10-31", [0, 1, 2, *range(2, 24)], "25"),
        ("America/Sao_Paulo", "2018-11-04", [*range(1, 24)], "23"),
        ("Australia/Lord_Howe", "2027-10-03", [0, 1, *range(3, 24)], "23.5"),
        ("Asia/Kathmandu", "2027-03-28", [*range(24)], None),
    ],
)
def test_the_hour_axis_follows_the_clock(rig, client, zone, day, hours, length):
    rig.add("job", cron="0 12 * * *")
    client.cookies[CHOSEN_ZONE] = zone
    text = client.get(f"/week/day?date={day}").text
    assert list(map(int, re.findall(r">(\d\d)</text>", text))) == hours
    assert re.findall(r"this day has (\S+) hours", text) == ([length] if length else [])


def test_a_booking_that_is_over_is_still_shown(rig, client):
    book(rig.space, "db", rig.now + HOUR, HOUR, False, "<b>upgrade</b>")
    rig.now += DAY
    assert entries(client, "date=2027-01-04") == ["01:00 to 02:00 booked"]
    assert "&lt;b&gt;upgrade" in client.get("/week?weeks=-1").text


def test_a_partial_search_for_clashes_says_so_and_can_be_completed(rig, client, monkeypatch):
    monkeypatch.setattr(timelines, "_QUICKLY", Budget(jobs=2))
    rig.configure(workers=1)
    rig.apply({name: {"cron": "0 9 * * *"} for name in ("one", "two", "three")})
    quick = client.get("/week?search=one").text
    link = html.unescape(re.search(r'href="([^"]*)">Check against all jobs', quick)[1])
    full = plain(client.get(f"/week{link}").text)
    assert "one competes for a worker with three, two" in full and "too many runs" not in full


@pytest.mark.parametrize(
    ("text", "said"), [("2027-02-30", "is not a date"), ("9999-12-31", "more than 520 weeks")]
)
def test_a_bad_date_is_refused(client, text, said):
    answer = client.get(f"/week/day?date={text}")
    assert answer.status_code == 422 and said in answer.text
