import pytest
from playwright.sync_api import expect

from cronwise.operations.access.tokens import revoke_token
from cronwise.operations.jobs.lifecycle import cancel_jobs
from support.browser import button

COMMAND = "echo 'größe & \"<b>\"'\nlogin --password=hunter2"


def field(page, label):
    return page.get_by_label(label, exact=True)


def type_a_job(page):
    page.goto("/new")
    field(page, "Name").fill("job")
    field(page, "Command").fill(COMMAND)
    field(page, "Schedule").fill("1h")


def log_in(page, token):
    field(page, "Token").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_adding_asks_before_it_replaces_a_cancelled_job(rig, page):
    rig.add("job", manual=True, command="precious")
    cancel_jobs(rig.space, ["job"], kill=False)
    type_a_job(page)
    for _ in range(2):
        with page.expect_navigation():
            field(page, "Name").press("Enter")
        expect(page.get_by_text("which is cancelled")).to_be_visible()
        assert rig.space.job("job").spec.command == "precious"
    field(page, "Replace job").check()
    button(page, "Add job").dblclick()
    expect(page).to_have_url("/jobs/job")
    job = rig.space.job("job")
    assert (job.id, job.state, job.spec.command) == (1, "active", COMMAND)


@pytest.mark.main_browser_test
def test_saving_keeps_the_changes_of_others_and_shows_conflicts(rig, page):
    rig.add("job", every="1h")
    page.goto("/jobs/job/edit")
    field(page, "Description").fill("mine")
    rig.edit("job", timeout="1m", cron="0 9 * * *")
    button(page, "Save").click()
    expect(page).to_have_url("/jobs/job")
    spec = rig.space.job("job").spec
    assert (spec.description, spec.timeout, spec.cron) == ("mine", 60_000, "0 9 * * *")

    page.goto("/jobs/job/edit")
    field(page, "Command").fill("echo mine")
    theirs = rig.edit("job", command="echo theirs", retries=3).spec
    button(page, "Save").dblclick(delay=30)
    expect(page.locator("#conflicts td")).to_have_text(["command", "echo theirs", "echo mine"])
    assert rig.space.job("job").spec == theirs
    button(page, "Save").click()
    expect(page).to_have_url("/jobs/job")
    assert rig.space.job("job").spec == theirs.but(command="echo mine")


@pytest.mark.main_browser_test
def test_an_expired_login_keeps_what_was_typed(rig, page):
    type_a_job(page)
    addresses, token = [], rig.token("admin")
    page.on("request", lambda request: addresses.append(request.url))
    revoke_token(rig.space, "admin")
    button(page, "Add job").click()
    expect(page.get_by_text("Your login has ended")).to_be_visible()
    for wrong, words in (("cw_wrong", "not known"), (rig.token("viewer"), "needs an admin")):
        log_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text(words)
    log_in(page, token)
    expect(page.get_by_text("It has not been saved yet")).to_be_visible()
    expect(field(page, "Command")).to_have_value(COMMAND)
    assert not rig.space.store.jobs.has_name("job")
    stored = page.context.storage_state(), page.evaluate("JSON.stringify(sessionStorage)")
    assert "hunter2" not in str([addresses, stored])
    button(page, "Add job").click()
    expect(page).to_have_url("/jobs/job")
    assert rig.space.job("job").spec.command == COMMAND
