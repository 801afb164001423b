"""The week and the day. The rig starts on Monday 4 January at 09:00 in the viewer's Tokyo."""

import pytest
from playwright.sync_api import expect

from cronwise.core.time.durations import DAY, HOUR
from cronwise.operations.planning.bookings import book
from cronwise.operations.runs.backfills import BackfillRequest, start_backfill

ON_DB = {"resource": "db", "duration": "1h"}


def row(page, job):
    return page.locator(".row", has=page.get_by_role("link", name=job, exact=True))


def click(page, name):
    page.locator("main").get_by_role("link", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.main_browser_test
def test_runs_are_shown_when_they_really_ran(rig, page):
    rig.add("extract", cron="30 14 * * *")  # 23:30 in Tokyo.
    rig.add("load", after="extract")
    rig.add("report", cron="0 0 1 12 *")
    rig.add("once", at="2027-01-04T17:00:00Z")
    rig.live("930m", finishing=False)
    rig.finish("extract")
    rig.finish("load", exit_code=1)
    start_backfill(rig.space, "report", BackfillRequest(rig.now - 60 * DAY, rig.now))
    rig.step()
    rig.finish("report", exit_code=1)
    rig.live("2h", finishing=False)
    rig.finish("once", exit_code=1)
    assert rig.space.job("once").state == "done"

    page.goto("/week")
    expect(page.locator("h1")).to_have_text("Tue 5 Jan to Mon 11 Jan")
    for job, time in (("load", "00:30"), ("report", "00:30"), ("once", "02:00")):
        expect(row(page, job).locator("rect.failed")).to_be_visible()
        expect(row(page, job).locator(".captions .failed")).to_have_attribute(
            "aria-label",
            f"Tue 5 Jan: {time if job != 'load' else '2×'}, failed",  # noqa: RUF001
        )
    assert fits(page)
    row(page, "load").locator(".captions .failed").click()
    click(page, "00:30 failed")
    page.wait_for_url(f"**/runs/{rig.runs('load')[0].id}")


@pytest.mark.main_browser_test
def test_clashes_show_across_pages_in_a_search_and_to_a_group(rig, open_page):
    rig.apply({f"job-{number:02}": {"manual": True} for number in range(50)})
    rig.add("backup", cron="0 18 * * mon", group="ours", **ON_DB)
    rig.add("copy", cron="0 20 * * mon", group="ours", **ON_DB)
    rig.add("vacuum", cron="30 18 * * mon", **ON_DB)
    book(rig.space, "db", rig.now + 20 * HOUR, 2 * HOUR, False, "new disks")

    page = open_page()
    for path in ("/week", "/week?search=backup"):
        page.goto(path)
        expect(row(page, "vacuum")).to_have_count(0)
        expect(row(page, "backup").locator(".captions .clash")).to_have_text("!03:00")
        expect(page.locator("#clashes li").first).to_have_text(
            "backup competes for db with vacuum Tue 5 Jan 03:00"
        )
    expect(page.locator("#bookings")).to_contain_text(
        "new disks Tue 5 Jan 05:00 to Tue 5 Jan 07:00"
    )

    page = open_page("viewer", "ours")
    for path in ("/week", "/week/day?date=2027-01-05"):
        page.goto(path)
        expect(page.locator("#clashes li")).to_contain_text(
            [
                f"{job} competes for db with something outside this group"
                for job in ("backup", "copy")
            ]
        )
        main = page.locator("main").inner_html()
        assert not any(word in main for word in ("vacuum", "new disks", "booking", "db booked"))


def test_a_day_has_hours_and_today_leads_back(rig, open_page):
    rig.add("hourly", cron="30 * * * *")
    page = open_page(timezone_id="Europe/Berlin")
    page.goto("/week?weeks=3")
    click(page, "Today")
    expect(page.locator("h1")).to_have_text("Mon 4 Jan to Sun 10 Jan")
    click(page, "Day")
    click(page, "Later")
    expect(page.locator("h1")).to_have_text("Tue 5 Jan")

    page.get_by_label("Date").fill("2027-10-31")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("main")).to_contain_text("this day has 25 hours")
    expect(page.locator(".entries li")).to_contain_text(
        ["01:30", "02:30 CEST", "02:30 CET", "03:30"]
    )
    three = page.locator(".hours text", has_text="03").bounding_box()
    before, after = (page.locator("rect.expected").nth(n).bounding_box() for n in (3, 4))
    assert before["x"] < three["x"] + three["width"] / 2 < after["x"] and fits(page)
    click(page, "Today")
    expect(page.locator("h1")).to_have_text("Mon 4 Jan")
