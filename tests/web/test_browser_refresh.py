"""The live refresh changes a page's contents, and leaves alone what its viewer is doing."""

import pytest
from playwright.sync_api import expect

from cronwise.operations.runs.manual_runs import request_run


def hurry(page):
    """Skip the wait for the next refresh."""
    page.evaluate("refresh()")


@pytest.mark.main_browser_test
def test_focus_and_scrolling_stay_when_rows_are_added_above(rig, page):
    rig.add("load", every="1m")
    rig.live("40m")
    page.goto("/runs")
    link = page.get_by_role("link", name="#10", exact=True)
    link.focus()
    assert page.evaluate("scrollY") > 0
    before = link.bounding_box()["y"]
    rig.live("3m")
    expect(page.get_by_role("link", name="#43")).to_be_attached()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(before, abs=2)
    ids = page.locator("#runs td:first-child").all_inner_texts()
    assert ids == [f"#{number}" for number in range(43, 0, -1)]


def test_focus_follows_a_row_that_changes_its_place(rig, page):
    for name, every in (("a", "10m"), ("b", "11m"), ("c", "12m")):
        rig.add(name, every=every)
    page.goto("/")
    page.get_by_role("link", name="b", exact=True).focus()
    rig.live("10m")
    hurry(page)
    expect(page.locator("#overview .name")).to_have_text(["b", "c", "a"])
    expect(page.get_by_role("link", name="b", exact=True)).to_be_focused()


def test_inner_scrolling_open_details_and_typed_text_stay(rig, page):
    """No one page has all of these in a part that is refreshed, so the part is made here."""
    page.goto("/jobs")
    part = """{notice}<details><summary>More</summary>{text}</details>
        <form action="/x"><input name="a" aria-label="A"><textarea name="b" aria-label="B">
        </textarea></form><div class="scroll"><pre>{wide}</pre></div>"""
    body = part.format(notice="", text="old", wide="x" * 900)
    new = part.format(notice='<div class="notice">New</div>', text="new", wide="y" * 900)
    page.route(
        "**/jobs", lambda it: it.fulfill(body=f'<section id="jobs" data-live>{body}</section>')
    )
    hurry(page)
    page.get_by_text("More").click()
    page.get_by_label("B", exact=True).fill("lines")
    page.get_by_label("A", exact=True).fill("half a wo")
    page.locator(".scroll").evaluate("it => it.scrollLeft = 300")
    body = new
    hurry(page)
    expect(page.locator("details[open]")).to_contain_text("new")
    page.keyboard.type("rd")
    expect(page.get_by_label("A", exact=True)).to_have_value("half a word")
    expect(page.get_by_label("B", exact=True)).to_have_value("lines")
    assert page.locator(".scroll").evaluate("it => it.scrollLeft") == 300


def test_a_log_stays_where_it_is_read_when_its_run_ends(rig, page):
    rig.add("load", manual=True)
    run = request_run(rig.space, "load", False)
    rig.step()
    rig.print(run.id, "".join(f"line {number}\n" for number in range(200)))
    page.goto("/jobs/load")
    log = page.get_by_role("log")
    log.focus()
    log.evaluate("it => it.scrollTop = 500")
    rig.print(run.id, "more\n")
    expect(log).to_contain_text("more")
    rig.print(run.id, "the end\n")
    rig.finish()
    hurry(page)
    expect(page.locator("#history")).to_contain_text("succeeded")
    expect(log).to_contain_text("the end")
    expect(log).to_be_focused()
    assert log.evaluate("it => it.scrollTop") == 500

    run = request_run(rig.space, "load", False)
    rig.step()
    hurry(page)
    rig.print(run.id, "line 1\n")
    expect(log).to_have_text("line 1")
