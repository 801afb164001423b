import pytest
from playwright.sync_api import expect

from cronwise.operations.runs.manual_runs import request_run
from support.browser import button


def places(page):
    return [each.bounding_box() for each in page.locator("#summary .head button").all()]


def offered(page):
    return page.locator("#summary .head button:enabled")


def statuses(rig, job="job"):
    return [run.status for run in rig.runs(job)]


@pytest.mark.main_browser_test
def test_buttons_keep_their_places_and_a_double_click_acts_once(rig, page):
    name = "a-name-that-fills-the-line"
    rig.add(name, manual=True, overlap="replace")
    page.goto(f"/jobs/{name}")
    before = places(page)

    def double_click(label, then_offered):
        with page.expect_navigation():
            button(page, label).dblclick(delay=30)
        rig.step()
        expect(offered(page)).to_have_text(then_offered)
        assert places(page) == before

    double_click("Run now", ["Run now", "Kill", "Pause", "Cancel job"])
    assert statuses(rig, name) == ["running"]
    double_click("Kill", ["Run now", "Pause", "Cancel job"])
    expect(button(page, "Stopping…")).to_be_disabled()
    expect(page.get_by_text("Run #1 was told to stop, and has not ended")).to_be_visible()
    assert rig.told_to_stop() == [1]
    rig.finish(signal=15, stopped="request")
    double_click("Cancel job", ["Resume"])
    expect(page.get_by_text("has not ended")).to_be_hidden()
    assert statuses(rig, name) == ["cancelled"]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def stop_the_clock(page):
    page.clock.install(time="2030-01-01T00:00:00")
    page.clock.pause_at("2030-01-02T00:00:00")


def test_the_second_click_does_not_act_on_the_next_page(rig, page):
    rig.add("job", manual=True, overlap="queue", max_queued=9)
    stop_the_clock(page)
    page.goto("/jobs/job")
    run_now = button(page, "Run now")
    with page.expect_navigation():
        run_now.click()
    page.evaluate("Promise.all(document.getAnimations().map((each) => each.finished))")
    page.clock.run_for(1200)
    page.mouse.click(*centre(run_now))
    page.clock.run_for(1200)
    run_now.click(trial=True)
    page.mouse.down(click_count=2)  # By the user's own setting, this is still a double click.
    page.mouse.up(click_count=2)
    with page.expect_navigation():
        button(page, "Pause").click()
    assert [event.kind for event in rig.events()].count("run.requested") == 1


def test_a_click_after_a_refresh_repeats_one_whose_answer_never_came(rig, page):
    def lose_the_answer(route):
        route.fetch(max_redirects=0)
        route.fulfill(status=204)

    rig.add("job", manual=True, overlap="queue")
    page.goto("/jobs/job")
    page.route("**/run", lose_the_answer, times=1)
    button(page, "Run now").click()
    expect(button(page, "Kill")).to_be_enabled()
    with page.expect_navigation():
        button(page, "Run now").click()
    assert statuses(rig) == ["queued"]
    with page.expect_navigation():
        button(page, "Run now").click()
    assert statuses(rig) == ["queued", "queued"]


def test_a_waiting_run_is_killed_and_roles_see_only_their_buttons(rig, open_page):
    rig.configure(workers=1)
    for name in ("busy", "job"):
        rig.add(name, manual=True)
        request_run(rig.space, name)
        rig.step()
    page = open_page("operator")
    page.goto("/jobs/job")
    expect(offered(page)).to_have_text(["Kill", "Pause"])
    button(page, "Kill").click()
    expect(offered(page)).to_have_text(["Run now", "Pause"])
    assert statuses(rig) == ["cancelled"]

    page.goto("/runs/1")
    before = places(page)
    button(page, "Kill").click()
    expect(page.get_by_text("Run #1 was told to stop")).to_be_visible()
    assert places(page) == before
    rig.finish(exit_code=1)
    expect(button(page, "Kill")).to_be_disabled()
    assert places(page) == before

    viewer = open_page("viewer")
    viewer.goto("/jobs/job")
    assert places(viewer) == []


def test_without_javascript_a_double_click_acts_once(rig, open_page):
    rig.add("job", manual=True, overlap="queue")
    page = open_page(java_script_enabled=False)
    page.goto("/jobs/job")
    # Without JavaScript, older versions of Playwright never retry a click that came too early.
    expect(button(page, "Run now")).to_have_css("pointer-events", "auto")
    button(page, "Run now").dblclick(delay=30)
    expect(button(page, "Kill")).to_be_enabled()
    assert statuses(rig) == ["queued"]
