"""Overview, the list of jobs and a job's page."""

import pytest
from playwright.sync_api import expect

from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.runs.backfills import BackfillRequest, start_backfill
from support.rig import instant


def end_printing(rig, text, **result):
    (run_id,) = rig.running
    rig.print(run_id, text)
    rig.finish(**result)


@pytest.mark.main_browser_test
def test_search_ignores_case_in_any_script(rig, page):
    found = {"ОТЧЁТ": "Отчёт-1", "οδοσ": "ΟΔΟΣ", "STRASSE": "straße", "BU\u0308RO": "büro"}
    found |= {"istanbul": "İSTANBUL", "ISI": "\u0131s\u0131", "_": "a_b"}
    rig.apply({name: {"manual": True} for name in found.values()})
    page.goto("/jobs")
    for typed, name in found.items():
        page.get_by_role("searchbox").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#jobs .name")).to_have_text([name])


def test_an_installation_whose_jobs_are_all_cancelled_is_not_called_new(rig, page):
    page.goto("/")
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    rig.add("load", every="1h")
    cancel_jobs(rig.space, ["load"], kill=False)
    for path in ("/", "/week", "/jobs"):
        page.goto(path)
        expect(page.locator("main")).not_to_contain_text("No jobs yet")
    page.get_by_role("link", name="Show them").click()
    expect(page.locator("#jobs tbody tr")).to_contain_text(["cancelled"])


def test_a_run_that_failed_to_start_does_not_show_the_earlier_log(rig, page):
    rig.add("load", every="1h")
    rig.live("1h", finishing=False)
    end_printing(rig, "all is well")
    page.goto("/jobs/load")
    expect(page.get_by_role("log")).to_have_text("all is well")
    rig.refusal = "the folder '/gone' does not exist"
    rig.live("1h")
    rig.step()
    assert rig.runs("load")[-1].started_at is None
    expect(page.locator("#log")).to_contain_text("of run #2")
    expect(page.locator("#log")).to_contain_text("It did not start")
    expect(page.locator("main")).not_to_contain_text("all is well")


@pytest.mark.main_browser_test
def test_a_backfill_of_older_days_does_not_hide_tonights_failure(rig, page):
    rig.add("extract", cron="0 2 * * *")
    rig.add("transform", after="extract")
    rig.live("2h", finishing=False)
    rig.finish()
    end_printing(rig, "tonight went wrong", exit_code=1)
    days = instant("2027-01-01T00:00:00Z"), instant("2027-01-03T23:00:00Z")
    start_backfill(rig.space, "extract", BackfillRequest(*days, downstream=True))
    rig.finish_everything()
    assert [run.status for run in rig.runs("transform")] == ["failed", *["succeeded"] * 3]

    page.goto("/")
    failing = page.locator("section", has=page.get_by_role("heading", name="Failing"))
    expect(failing.locator(".name, .badge")).to_have_text(["transform", "failed"])
    page.get_by_role("link", name="1 Failing").click()
    page.get_by_role("link", name="transform").click()
    expect(page.get_by_role("log")).to_have_text("tonight went wrong")


def test_messages_name_fields_and_not_flags(rig, page):
    rig.add("load", every="1h", max_queued=2, on_failure="true", command="false")
    rig.add("next", after="load")
    rig.add("gated", every="1h", when="false", when_timeout="1m")
    rig.add("needy", every="1h", needs="load")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    for _ in range(3):
        rig.end_tasks(exit_code=1)
        rig.live("1m")
    shown = ""
    jobs = [f"/jobs/{name}" for name in ("load", "next", "gated", "needy", "none")]
    for path in ("/", "/runs", "/runs/1", "/dead", "/events", "/flows", *jobs, "/new"):
        page.goto(path)
        shown += page.locator("main").text_content()
    page.get_by_label("Schedule", exact=True).fill("0 2 * * *")
    expect(page.locator("#preview")).to_contain_text("Give it as “cron”")
    assert "--" not in shown
    for words in ("“max-queued” does nothing", "waits for “needs”", "“when” did not succeed"):
        assert words in shown
    run = rig.client(rig.token("viewer")).get("/api/v1/runs?job=gated").json()[0]
    assert run["reason"].startswith("--when did not succeed")
