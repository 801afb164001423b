import html
import re
import sqlite3
from contextlib import closing
from itertools import combinations

import pytest

from cronwise.core.model.health import Fault
from cronwise.host.daemon_lock import DaemonLock
from cronwise.operations.insight.graphs import job_graph
from cronwise.web.pages.job_form import fields_of
from cronwise.web.shapes.graph import lay_out

PAGES = (
    "/",
    "/jobs",
    "/runs",
    "/flows",
    "/week",
    "/week?weeks=-1",
    "/week/day",
    "/dead",
    "/events",
    "/new",
)


@pytest.fixture
def client(rig):
    return rig.client(rig.token("admin"))


def form_of(rig, name, **changes):
    job = rig.space.job(name)
    return fields_of(job.spec) | {"name": name, "seen": f"{job.revision} {name}"} | changes


def test_an_empty_installation_says_what_to_do(client):
    assert all(client.get(path).status_code == 200 for path in PAGES)
    assert "crontab -l | cronwise import -" in client.get("/").text
    assert "No daemon is running" in client.get("/").text


@pytest.mark.one_machine_only("a node's fault is in the database")
def test_pages_and_the_api_say_that_the_daemon_cannot_work(rig, client):
    with closing(DaemonLock(rig.home)) as lock:
        lock.announce({"pid": 1})
        lock.beat(Fault.RUNNER_STUCK)
        assert "its runner is stuck" in client.get("/jobs").text
        assert client.get("/api/v1/status").json()["daemon"]["healthy"] is False
        lock.beat(None)
        assert "its runner is stuck" not in client.get("/jobs").text


@pytest.mark.sqlite_only
def test_a_damaged_job_spoils_no_page_and_can_be_defined_anew(rig, client):
    rig.add("job", every="1h")
    rig.add("next", after="job")
    rig.live("1h")
    with closing(sqlite3.connect(rig.home.database)) as db, db:
        db.execute("UPDATE revisions SET definition = '{' WHERE job_id = 1")
    for path in (*PAGES, "/jobs/job", "/jobs/next", "/jobs/job/edit", "/runs/1"):
        assert client.get(path).status_code == 200, path
    fields = {"command": "true", "kind": "manual", "tz": "UTC"}
    assert client.post("/jobs/job/edit", data=fields).status_code == 303
    assert rig.space.job("job").spec.manual and len(rig.runs("job")) == 1


def test_a_form_changes_only_what_was_edited(rig, client):
    odd = {"command": "a\r\nb\udcff", "env": {"A": "1\n2", "B": "x"}, "notify": "json://u:p@h/"}
    before = rig.add("job", every="1h", timeout="1m", tag="a", **odd)
    edits = {"timeout": "", "tag": "b\r\n\r\nc ", "env": "A=1\\n2\r\nC=3", "stdin": "x\r\ny"}
    assert client.post("/jobs/job/edit", data=form_of(rig, "job", **edits)).status_code == 303
    wanted = {"timeout": None, "tag": ["b", "c"], "env": {"A": "1\n2", "C": "3"}, "stdin": "x\ny"}
    assert rig.space.job("job").spec == before.spec.but(**wanted)
    assert rig.space.job("job").due_at == before.due_at
    for key in ("command", "env"):
        edit = {key: form_of(rig, "job")[key].replace("\\", "z\\")}
        refusal = client.post("/jobs/job/edit", data=form_of(rig, "job", **edit))
        assert "cannot save it" in refusal.text


def test_a_refused_form_keeps_what_was_typed(rig, client):
    rig.add("job", every="1h")
    stale = form_of(rig, "job", description="my words")
    rig.edit("job", description="their words")
    for path, fields, cause in (
        ("/jobs/job/edit", stale, "changed this job meanwhile"),
        ("/jobs/job/edit", form_of(rig, "job", command="", description="my words"), "a command"),
        ("/new", stale, "already exists"),
        ("/new", stale | {"name": "other", "schedule": ""}, "needs a schedule"),
    ):
        answer = client.post(path, data=fields)
        assert answer.is_client_error and cause in answer.text and "my words" in answer.text
    assert rig.space.job("job").spec.description == "their words"


def test_a_preview_stores_nothing(rig, client):
    rig.add("job", manual=True)
    before, fields = rig.events(), {"name": "job", "kind": "cron", "tz": "Asia/Tokyo"}
    for path in ("/new", "/jobs/job/edit"):
        for schedule, words in (("0 9 * * *", "09:00:00 JST"), ("0 9 30 2 *", "never")):
            data = fields | {"schedule": schedule, "preview": "alone"}
            assert words in client.post(path, data=data).text
    assert rig.events() == before and rig.space.job("job").spec.manual


@pytest.mark.parametrize("path", ["/jobs", "/week"])
def test_long_lists_come_in_pages(rig, client, path):
    names, seen, query = [f"j{number:03}" for number in range(120)], [], ""
    rig.apply({name: {"cron": "0 9 * * *"} for name in names})
    while query is not None:
        text = client.get(path + html.unescape(query)).text
        listed = text.partition('id="clashes"')[0]
        seen.append(re.findall(r'href="/jobs/(\w+)"', listed))
        query = next(iter(re.findall(r'href="([^"]*)" rel="next"', text)), None)
    assert seen == [names[:50], names[50:100], names[100:]]


def test_a_drawing_goes_left_to_right_with_no_box_on_another(rig):
    jobs = {f"j{n}": {"after": [f"j{n // 2}", f"j{n // 3}"]} for n in range(1, 30)}
    rig.apply(jobs | {"j0": {"manual": True}, "x": {"manual": True}, "y": {"after": "x"}})
    found = job_graph(rig.space, None)
    large, small = lay_out(found)
    boxes = {box.node.job.name: box for box in large.boxes + small.boxes}
    assert (len(large.boxes), len(small.boxes)) == (30, 2)
    ends = {name: box.x + box.width for name, box in boxes.items()}
    assert all(ends[link.target] < boxes[link.job].x for link in found.links)
    assert all(a.x != b.x or abs(a.y - b.y) > a.height for a, b in combinations(large.boxes, 2))
    near = job_graph(rig.space, "j29", most=3)
    assert near.is_partial and near.nodes.keys() == {"j29", "j14", "j9"}


def test_a_flow_can_be_resumed_after_its_job_was_retried_alone(rig, client):
    rig.add("job", **{"in": "2d"})
    rig.add("next", after="job")
    rig.live("2d", finishing=False)
    for exit_code in (1, 1, 0):
        rig.finish(exit_code=exit_code)
        page = f"/runs/{rig.runs('job')[-1].id}"
        assert "Resume flow" in client.get(page).text
        client.post(f"{page}/retry", data={"downstream": not exit_code})
        rig.step()
    assert rig.started[-1][0] == "next"


def test_the_form_takes_a_schedule_in_words_but_no_variable_of_the_server(rig, client):
    fields = {"name": "job", "command": "true", "tz": "UTC", "kind": "every"}
    fields["schedule"] = "Mondays at 9 and 17:30"
    preview = client.post("/new", data=fields | {"preview": "alone"}).text
    assert "on Monday at 09:00 and 17:30" in preview
    assert "NAME=VALUE" in client.post("/new", data=fields | {"env": "PATH"}).text
    assert client.post("/new", data=fields).status_code == 303
    assert rig.space.job("job").spec.rrule
