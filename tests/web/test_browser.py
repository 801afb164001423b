"""The dashboard with a real server process, daemon and jobs."""

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.product import gate
from support.web import Server

ATTACK = "</textarea></pre><script>window.owned=1</script><img src=x onerror=window.owned=1>"


@pytest.fixture
def page(cronwise, chromium):
    """Logged in, by keyboard."""
    server = Server(cronwise)
    cronwise.daemon()
    with watched_page(chromium, server.url) as page:
        page.goto("/")
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.insert_text(server.token())
        page.keyboard.press("Enter")
        expect(page.get_by_text("No jobs yet")).to_be_visible()
        yield page


def test_add_run_watch_and_retry(cronwise, page):
    page.get_by_role("link", name="Add a job").click()
    page.get_by_label("Name", exact=True).fill("büro")
    line = f"cd {cronwise.folder}\nprintf '0\\r\\033[Kfirst\\n'\n{gate('job')}"
    line += "\necho second\ntest $CRONWISE_ATTEMPT = 2"
    page.get_by_label("Command", exact=True).fill(line)
    page.get_by_label("Schedule", exact=True).fill("1 January at 9am in 2090")
    expect(page.locator("#preview")).to_contain_text("Sun 1 Jan 2090 09:00")
    page.get_by_role("button", name="Add job").click()

    page.get_by_role("button", name="Run now").click()
    log = page.get_by_role("log")
    expect(log).to_have_text("first")
    page.get_by_role("button", name="Pause").focus()
    cronwise.open_gate("job")
    expect(log).to_contain_text("second")
    expect(page.get_by_text("It exited 1")).to_be_visible()
    expect(page.get_by_role("button", name="Pause")).to_be_focused()

    page.get_by_role("link", name="Dead letters").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("succeeded")
    assert [run["status"] for run in cronwise.runs("büro")] == ["failed", "succeeded"]
    assert cronwise.json("show", "büro")["command"] == line

    before = cronwise.json("show", "büro")
    page.goto("/jobs/büro/edit")
    page.get_by_text("When it fails").click()
    page.get_by_label("retries", exact=True).fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#definition")).to_contain_text("retries")
    assert cronwise.json("show", "büro") == before | {"retries": 3}


def test_text_stays_text_and_every_page_fits_a_phone(cronwise, page):
    name, texts = "x" * 100, ("--description", ATTACK, "--tag", ATTACK, "--env", f'A="{ATTACK}')
    line = f"{gate('a')}; echo '{ATTACK}'; {gate('b')}; exit 1"
    cronwise("add", name, "--cron", "0 0 0 1 1 * 2090", "--resource", "db", *texts, line)
    cronwise("add", "next", "--after", name, "true")
    cronwise("resource", "book", "db", "--from", "in 1d", "--for", "1h", "--note", ATTACK)
    cronwise("run", name, "--downstream")
    cronwise.at_gate("a")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/jobs/1")
    cronwise.open_gate("a")
    expect(page.get_by_role("log")).to_have_text(ATTACK)
    assert page.locator("main script, main img").count() == 0
    cronwise.open_gate("b")
    cronwise.wait_for_run(name, "failed")

    lists = ("/", "/jobs", "/runs", "/flows", "/week", "/dead", "/events", f"/jobs?search={ATTACK}")
    for path in (*lists, "/jobs/1", "/jobs/1/edit", "/runs/1", "/api/v1/runs/1/logs"):
        assert page.goto(path).ok
        assert page.locator("main script, img").count() == 0, path
        facts = page.evaluate("[window.owned, document.documentElement.scrollWidth <= 360]")
        assert facts == [None, True], path
