import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest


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
