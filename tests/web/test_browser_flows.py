"""A flow's grid, instances and backfills. Its slots are at 20:00 UTC: 05:00 next day in Tokyo."""

import re

import pytest
from playwright.sync_api import expect

from cronwise.operations.runs.manual_runs import request_run
from support.flows import order_of, running

EXTRACT, TRANSFORM, LOAD = (f"warehouse-nightly-orders-europe-{each}" for each in "etl")


@pytest.fixture
def rig(rig):
    rig.add(EXTRACT, cron="0 20 * * *")
    rig.add(TRANSFORM, after=EXTRACT)
    rig.add(LOAD, after=TRANSFORM)
    return rig


def fail_at_transform(rig):
    rig.step()
    for job, exit_code in ((EXTRACT, 0), (TRANSFORM, 1)):
        rig.jump("5m")
        rig.finish(job, exit_code=exit_code)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.main_browser_test
def test_the_grid_leads_to_runs_and_instances_and_back(rig, page):
    rig.live("1d")
    rig.jump("20h")
    fail_at_transform(rig)
    for day in ("2027-01-01", "2027-01-02", "2027-01-03"):
        request_run(rig.space, EXTRACT, downstream=True, at=day)
        rig.finish_everything()

    page.goto("/flows")
    expect(page.locator("#flows .head")).to_contain_text("Wed 6 Jan 05:00 failed")
    expect(page.locator(".graph .name")).to_have_text([EXTRACT, TRANSFORM, LOAD])
    page.get_by_role("link", name=EXTRACT, exact=True).click()
    expect(page.locator("#grid [scope=col]")).to_have_text(list("23456"))
    expect(page.get_by_role("row", name="Day in UTC").locator("td")).to_have_text(list("12345"))
    row = page.get_by_role("row", name=TRANSFORM)
    expect(row.locator(".mark")).to_have_text(list("✓✓✓✓✗"))
    assert row.locator(".name").evaluate("name => name.scrollWidth <= name.clientWidth")
    assert fits(page)

    row.get_by_role("link", name="failed").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"of {TRANSFORM} failed")
    page.get_by_role("link", name="Its flow at Wed 6 Jan 05:00").click()
    expect(page.locator(".graph .state")).to_have_text(["succeeded", "failed", "skipped"])
    expect(page.locator("#timeline .facts").nth(1)).to_contain_text(
        re.compile(r"started .*05:05.*took 5m", re.S)
    )
    assert fits(page)

    page.get_by_role("link", name="All slots").click()
    page.locator("#grid").get_by_role("link", name="3", exact=True).click()
    expect(page.locator("#instance")).to_contain_text("Sun 3 Jan 05:00 (Sat 2 Jan 20:00 in UTC)")
    expect(page.locator(".graph .state")).to_have_text(["succeeded"] * 3)


@pytest.mark.main_browser_test
def test_a_plain_retry_leaves_the_flow_unfinished_until_it_is_resumed(rig, page):
    rig.jump("20h")
    fail_at_transform(rig)
    page.goto(f"/runs/{rig.runs(TRANSFORM)[0].id}")
    expect(page.locator("main .primary")).to_have_text("Resume flow")
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("queued")
    rig.finish_everything()

    for address in (page.url, f"/jobs/{TRANSFORM}", f"/jobs/{LOAD}", f"/flows?job={LOAD}"):
        page.goto(address)
        expect(page.locator(".badge.unfinished")).to_be_visible()
        expect(page.locator("main .primary")).to_have_text("Resume flow")
    page.get_by_role("button", name="Resume flow").click()
    expect(page.locator("#instance .badge")).to_have_text("running")
    rig.finish_everything()
    expect(page.locator("#instance .badge")).to_have_text("succeeded")
    assert [job for job, _ in rig.started] == [EXTRACT, TRANSFORM, TRANSFORM, LOAD]


@pytest.mark.main_browser_test
def test_a_backfill_is_previewed_watched_and_cancelled(rig, page):
    rig.live("1d")
    page.goto(f"/flows?job={LOAD}")
    page.get_by_role("link", name="Backfill", exact=True).click()
    page.get_by_label("From", exact=True).fill("2026-12-28")
    page.get_by_label("To", exact=True).fill("2026-12-20")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("main .notice.text")).to_have_text("The range ends before it starts.")
    page.get_by_label("To", exact=True).fill("2026-12-30")
    page.get_by_role("button", name="Preview").click()
    slots = [f"{day} Dec 2026 05:00" for day in ("Mon 28", "Tue 29", "Wed 30")]
    expect(page.locator("#plan li time")).to_have_text(slots)
    assert fits(page) and len(rig.runs(EXTRACT)) == 1

    page.get_by_role("button", name="Start backfill").dblclick()
    expect(page.locator("#progress")).to_contain_text("0 of 3 succeeded")
    fail_at_transform(rig)
    expect(page.locator("#progress")).to_contain_text("1 failed")
    expect(page.locator("#failures")).to_contain_text(slots[0])
    assert fits(page)
    page.get_by_role("button", name="Cancel backfill").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("cancelled")
    rig.finish_everything()
    begun = [slot for job, slot in rig.started if job == EXTRACT]
    assert begun[1:] == ["2026-12-27T20:00:00Z", "2026-12-28T20:00:00Z"]

    page.get_by_role("link", name="Backfill the failed slots").click()
    expect(page.locator("#plan li time")).to_have_text(slots[:1])
    page.goto("/flows")
    expect(page.locator("#flows .head .badge")).to_have_text("succeeded")


def test_a_job_is_run_for_a_slot_with_variables(rig, page):
    page.goto(f"/jobs/{EXTRACT}")
    page.get_by_role("link", name="Run for a slot").click()
    page.get_by_label("Slot", exact=True).fill("2027-01-02")
    page.get_by_label("Variables").fill("CRONWISE_DATE=x")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("main .notice.text")).to_contain_text("is given the date 2027-01-01")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("main .notice.text")).to_contain_text("sets CRONWISE_DATE itself")
    page.get_by_label("Variables").fill("MODE=full, slow\n\nTO=a=b")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#flow")).to_contain_text("Sat 2 Jan 05:00 (Fri 1 Jan 20:00 in UTC)")
    rig.step()
    rig.finish()
    assert running(rig) == [TRANSFORM]
    wanted = {"MODE": "full, slow", "TO": "a=b", "CRONWISE_DATE": "2027-01-01"}
    assert order_of(rig, TRANSFORM).env.items() >= wanted.items()
