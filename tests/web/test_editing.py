"""The form of a job, when the job or the login has changed since it was opened."""

from pathlib import Path

import pytest

from cronwise.operations.jobs import requests
from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.jobs.remove import remove_jobs
from cronwise.web.common.unsent import KEPT_FOR
from cronwise.web.pages.job_form import fields_of
from cronwise.web.pages.job_merge import encode_original, merge

PAGE = {"Accept": "text/html"}
OUR_PAGE = PAGE | {"Origin": "http://localhost"}
TYPED = {"name": "job", "command": "echo hunter2", "kind": "manual", "tz": "UTC"}
TYPED |= {"keep_for": "DEFINE"}


def opened(job):
    fields = fields_of(job.spec) | {"name": job.name}
    return fields | {"seen": f"{job.revision} {job.name}", "original": encode_original(fields)}


@pytest.mark.parametrize(
    ("key", "original", "yours", "theirs", "merged", "conflicts"),
    [
        ("timeout", "1m", "1m", "", "", []),
        ("timeout", "1m", "2m ", "2m", "2m ", []),
        ("timeout", "1m", "", "2m", "", [("timeout", "2m", "")]),
        ("name", "a", "b", "c", "b", [("name", "c", "b")]),
        ("tag", "a\nb", "b\nc", "a\nb\nd", "b\nd\nc", []),
        ("env", "A=1\nB=1", "A=2\nB=1", "A=1\nC=3", "A=2\nC=3", []),
        ("env", "A=1", "A=2", "A=3\nB=1", "A=2\nB=1", [("env", "A=3", "A=2")]),
        ("env", "A=1", "", "A=3", "", [("env", "A=3", "")]),
    ],
)
def test_fields_are_merged(key, original, yours, theirs, merged, conflicts):
    result = merge({key: original}, {key: yours}, {key: theirs})
    assert (result.fields[key], result.conflicts) == (merged, conflicts)


def test_a_schedule_is_merged_together_with_its_kind():
    original, yours = {"kind": "every", "schedule": "1h"}, {"kind": "in", "schedule": "1h"}
    result = merge(original, yours, {"kind": "every", "schedule": "2h"})
    assert result == (yours, [("schedule", "Every 2h", "Once, in 1h")])


def test_a_change_during_the_save_is_merged_too(rig, monkeypatch):
    form, update = opened(rig.add("job", every="1h")), requests.update_job

    def after_another_edit(*arguments):
        rig.edit("job", retries=3)
        return update(*arguments)

    monkeypatch.setattr(requests, "update_job", after_another_edit)
    client = rig.client(rig.token("admin"))
    assert client.post("/jobs/1/edit", data=form | {"description": "mine"}).status_code == 303
    assert (rig.space.job("job").spec.retries, rig.space.job("job").spec.description) == (3, "mine")


def test_a_removed_job_can_be_added_from_its_form(rig):
    form = opened(rig.add("job", every="1h")) | {"description": "my words"}
    remove_jobs(rig.space, ["job"])
    answer = rig.client(rig.token("admin")).post("/jobs/1/edit", data=form)
    assert answer.status_code == 404
    assert "my words" in answer.text and 'action="/new"' in answer.text


def test_consent_to_replace_is_for_one_job_and_the_api_needs_none(rig):
    client, first = rig.client(rig.token("admin")), rig.add("first", manual=True)
    rig.add("job", manual=True)
    cancel_jobs(rig.space, ["first", "job"], kill=False)
    answer = client.post("/new", data=TYPED | {"replaces": opened(first)["seen"]})
    assert answer.status_code == 409 and rig.space.job("job").state == "cancelled"
    body = {"name": "job", "command": "true", "manual": True}
    assert client.post("/api/v1/jobs", json=body).status_code == 201


def test_a_form_of_an_earlier_login_is_shown_again_to_the_new_one_alone(rig):
    token = rig.token("admin")
    browser, other = rig.browser(token), rig.browser(token)
    back = browser.post("/new", data=TYPED | {"csrf": "old"}, headers=OUR_PAGE).headers["location"]
    assert "hunter2" in browser.get(back).text
    assert "hunter2" not in other.get(back).text + browser.get("/new").text
    assert not rig.space.store.jobs.has_name("job")
    files = [path for path in Path(rig.home.data).rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)

    browser.post("/new", data=TYPED | {"csrf": browser.csrf, "page_id": "1"})
    assert "hunter2" not in browser.get(back).text


def test_an_unsent_form_expires(rig):
    rig.site.unsent.keep("login", "/new", TYPED, 0)
    assert rig.site.unsent.find("login", "/new", KEPT_FOR - 1) == TYPED
    assert rig.site.unsent.find("login", "/new", KEPT_FOR) is None


@pytest.mark.parametrize(
    "source", [{}, {"Origin": "http://localhost:81"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_a_form_that_may_be_from_elsewhere_is_not_kept(rig, source):
    token, headers = rig.token("admin"), PAGE | source
    browser = rig.browser(token)
    assert "hunter2" not in rig.client().post("/new", data=TYPED, headers=headers).text
    assert browser.post("/new", data=TYPED, headers=headers).status_code == 403
    login = {"token": token, "next": "/new", "unsent": "keep_for=DEFINE&command=hunter2"}
    browser.post("/login", data=login, headers=headers)
    assert "hunter2" not in browser.get("/new?unsent=1").text
    assert not rig.space.store.jobs.has_name("job")


def test_a_form_without_a_login_has_the_size_limit(rig):
    answer = rig.client().post("/new", data=TYPED | {"stdin": "x" * 2**20}, headers=OUR_PAGE)
    assert answer.status_code == 413
