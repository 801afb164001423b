"""The server is in UTC and the viewer in Tokyo, unless a test says otherwise."""

import re

import pytest
from playwright.sync_api import expect

from cronwise.web.common.viewer import BROWSER_ZONE, CHOSEN_ZONE
from support.rig import instant


@pytest.fixture
def failure(rig):
    """At 20:00 UTC on Monday, which is 05:00 on Tuesday in Tokyo."""
    rig.add("load", cron="0 20 * * *", tz="local", until="2027-02-01T20:00:00Z")
    rig.add("once", at="2027-01-09T20:00:00Z")
    rig.live("20h", finishing=False)
    rig.finish(exit_code=1)
    rig.live("20h")


def choose(page, zone):
    page.get_by_label("Show times in").fill(zone)
    page.keyboard.press("Enter")


@pytest.mark.main_browser_test
def test_times_are_in_the_viewers_zone_on_every_page(failure, page):
    for path, phrases in {
        "/": ["0 20 * * * (UTC)", "at Sun 10 Jan 05:00"],
        "/jobs": ["0 20 * * * (UTC)", "at Sun 10 Jan 05:00"],
        "/jobs/load": ["Due Tue 5 Jan 05:00", "Next due 05:00", "until Tue 2 Feb 2027 05:00:00"],
        "/runs": ["Tue 5 Jan 05:00:00"],
        "/runs/1": ["Due Tue 5 Jan 05:00"],
        "/dead": ["due Tue 5 Jan 05:00:00"],
        "/events": ["for Tue 5 Jan 05:00 (schedule)"],
    }.items():
        page.goto(path)
        text = page.locator("main").text_content()
        assert [each for each in phrases if each not in text] == [], text
        assert "Mon 4 Jan 20:00" not in text
        expect(page.locator("footer")).to_contain_text("Asia/Tokyo")


@pytest.mark.main_browser_test
def test_another_zone_can_be_chosen_without_javascript(failure, open_page):
    page = open_page("viewer", java_script_enabled=False)
    page.goto("/runs?status=failed")
    expect(page.locator("#runs time")).to_have_text("Mon 4 Jan 20:00:00")
    page.get_by_role("link", name="Change the zone").click()
    choose(page, "New York")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'America/New_York'?")
    expect(page.get_by_label("Show times in")).to_have_value("New York")
    choose(page, " america/new york")
    expect(page.locator("#runs time")).to_have_text("Mon 4 Jan 15:00:00")
    expect(page.get_by_label("Status")).to_have_value("failed")


def test_pages_follow_the_browser_unless_a_zone_is_chosen(rig, failure, open_page):
    page = open_page(role=None)
    page.goto("/runs")
    page.get_by_label("Token").fill(rig.token("viewer"))
    with page.expect_response(lambda it: it.url.endswith("/runs")) as first:
        page.keyboard.press("Enter")
    assert "Tue 5 Jan 05:00:00" in first.value.text()

    page.context.clear_cookies(name=BROWSER_ZONE)
    page.goto("/runs", wait_until="commit")
    expect(page.locator("#runs time")).to_have_text("Tue 5 Jan 05:00:00")
    page.get_by_role("link", name="Change the zone").click()
    choose(page, "Asia/Kolkata")
    expect(page.locator("#runs time")).to_have_text("Tue 5 Jan 01:30:00")
    page.get_by_role("link", name="Change the zone").click()
    page.get_by_role("button", name="Follow the browser").click()
    expect(page.locator("#runs time")).to_have_text("Tue 5 Jan 05:00:00")

    for bad in ("Mars/Olympus", "Europe", "..%2FUTC", "%00%ff", "A/" + "B" * 900):
        page.context.add_cookies([{"name": CHOSEN_ZONE, "value": bad, "url": rig.url}])
        page.reload()
        expect(page.locator("footer")).to_contain_text("Asia/Tokyo")


def test_a_form_reads_times_in_the_zone_that_it_shows(rig, page):
    page.goto("/new")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_label("Name", exact=True).fill("once")
    page.get_by_label("Command", exact=True).fill("true")
    page.get_by_label("Kind of schedule").select_option("at")
    page.get_by_label("Schedule", exact=True).fill("2027-01-01 09:00")
    expect(page.locator("#preview")).to_contain_text("Fri 1 Jan 2027 09:00:00 JST is in the past")
    page.get_by_label("Schedule", exact=True).fill("2027-01-10 05:00")
    page.get_by_role("button", name="Add job").click()
    expect(page.locator("#definition")).to_contain_text("Sun 10 Jan 2027 05:00:00 JST")
    assert rig.space.job("once").spec.at == instant("2027-01-09T20:00:00Z")

    times = {"until": "2027-02-01T20:00:00Z", "move": "2027-01-05T20:00:00Z=2027-01-05T21:00:00Z"}
    before = rig.add("load", cron="0 20 * * *", **times).spec
    page.goto("/jobs/load/edit")
    expect(page.locator("#preview li").first).to_contain_text(
        re.compile("05:00:00 JST.*20:00:00 UTC", re.S)
    )
    expect(page.locator("#until")).to_have_value("2027-02-02T05:00:00+09:00")
    page.locator("details", has=page.locator("#move")).locator("summary").click()
    page.locator("#move").fill(page.locator("#move").input_value().replace("T06", "T07"))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#definition")).to_contain_text("T07:00:00+09:00")
    moved = ["2027-01-05T20:00:00Z=2027-01-05T22:00:00Z"]
    assert rig.space.job("load").spec == before.but(move=moved)
