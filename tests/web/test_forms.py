import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.manual_runs import request_run


@pytest.fixture
def browser(rig):
    browser = rig.browser(rig.token("admin"))
    browser.headers["Accept"] = "text/html"
    return browser


def buttons(answer):
    """The address and hidden fields of each form that can be sent, by its button's label."""
    found = {}
    for action, form in re.findall(r'(?s)method="post" action="(.*?)"(.*?)</form>', answer.text):
        hidden = re.findall(r'(?s)type="hidden" name="(.*?)" value="(.*?)"', form)
        for attributes, label in re.findall(r"<button(.*?)>(.*?)</button>", form):
            if "disabled" not in attributes:
                data = {name: html.unescape(value) for name, value in hidden}
                found.setdefault(label, {"url": html.unescape(action), "data": data})
    return found


def test_a_form_acts_once_however_often_it_is_sent(rig, browser):
    rig.add("job", manual=True, overlap="queue")
    form = buttons(browser.get("/jobs/job"))["Run now"]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: browser.post(**form), range(4)))
    assert {(each.status_code, each.headers["location"]) for each in answers} == {
        (303, "/jobs/job")
    }
    assert len(rig.runs("job")) == 1

    page = buttons(browser.get("/jobs/job"))
    browser.post(**page["Cancel job"])
    assert browser.post(**page["Run now"]).status_code == 422  # This does not use the form up.
    browser.post(**buttons(browser.get("/jobs/job"))["Resume"])
    assert browser.post(**page["Run now"]).status_code == 303
    assert len(rig.runs("job")) == 2

    remove = buttons(browser.get("/jobs/job/edit"))["Remove job"]
    remove["data"]["sure"] = "on"
    assert [browser.post(**remove).headers["location"] for _ in range(2)] == ["/jobs"] * 2


def test_kill_spares_a_run_that_the_page_did_not_show(rig, browser):
    rig.add("job", every="1h")
    rig.live("1h", finishing=False)
    forms = [buttons(browser.get(path))["Kill"] for path in ("/jobs/job", "/runs/1")]
    rig.finish()
    rig.live("1h", finishing=False)
    assert [browser.post(**form).status_code for form in forms] == [303, 303]
    assert [(run.status, run.stop_cause) for run in rig.runs("job")] == [
        ("succeeded", None),
        ("running", None),
    ]


def test_a_failure_offers_what_can_be_done_about_it(rig, browser):
    def offered(path="/runs/1", client=browser):
        return buttons(client.get(path)).keys() - {"Log out"}

    rig.add("job", manual=True, retries=1, retry_delay="9d", retry_max_delay="9d", group="ours")
    rig.add("next", after="job")
    request_run(rig.space, "job", downstream=True)
    rig.step()
    assert offered() == {"Kill"}
    rig.finish(exit_code=1)
    assert offered("/runs/2") == {"Resume flow", "Retry", "Kill"}
    assert {"Run now", "Run flow", "Kill"} <= offered("/jobs/job")
    assert browser.post(**buttons(browser.get("/runs/2"))["Retry"]).status_code == 303
    rig.live("2d", finishing=False)
    assert offered() == set()
    rig.finish(exit_code=1)
    assert offered() == offered("/dead") == {"Resume flow", "Retry", "Dismiss"}

    of_a_group = rig.browser(rig.token("operator", "ours"))
    assert offered("/jobs/job", of_a_group) == {"Run now", "Pause", "Retry", "Dismiss"}
    cancel_jobs(rig.space, ["job"], kill=False)
    assert offered("/jobs/job", of_a_group) == offered("/dead") == {"Dismiss"}
    assert browser.post(**buttons(browser.get("/jobs/job"))["Resume"]).status_code == 303

    retry_run(rig.space, "1")
    rig.finish_everything()
    assert offered() == {"Resume flow"}
    assert browser.post(**buttons(browser.get("/runs/1"))["Resume flow"]).status_code == 303
    assert offered() == set()
    rig.finish_everything()
    assert offered() == set() and rig.runs("next")[-1].status == "succeeded"
