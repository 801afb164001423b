"""Flows, backfills and runs for a slot, through the API and the pages."""

import html
import re

import pytest

from cronwise.operations.runs.manual_runs import request_run
from cronwise.web.api import schemas
from support.flows import diamond, order_of, running

# No slot comes due within a test, even around New Year.
YEARLY = {"cron": "0 0 0 1 1 * 2020-2026,2090", "start": "2020-01-01"}


@pytest.fixture
def rig(rig):
    rig.show_a_daemon()
    diamond(rig, **YEARLY)
    return rig


@pytest.fixture
def client(rig):
    return rig.client(rig.token("admin"))


def play(rig, year, *failing):
    run = request_run(rig.space, "a", downstream=True, at=f"{year}-01-01")
    rig.step()
    while rig.running:
        job = running(rig)[0]
        rig.finish(job, exit_code=int(job in failing))
    return run


def link(text, label):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>\\s*{label}', text)[1])


def test_the_api_gives_one_instance_or_the_newest(rig, client):
    play(rig, 2024, "b")
    older = play(rig, 2023)

    def graph(**query):
        return client.get("/api/v1/jobs/d/graph", params=query)

    newest = graph().json()
    schemas.Graph.model_validate(newest)
    assert (newest["scheduled_at"], newest["status"]) == ("2024-01-01T00:00:00Z", "failed")
    statuses = {job["name"]: job["status"] for job in newest["jobs"]}
    assert statuses == {"a": "succeeded", "b": "failed", "c": "succeeded", "d": "skipped"}
    by_time = graph(at="2023-01-01").json()
    assert by_time["status"] == "succeeded" and by_time == graph(run=older.id).json()
    assert [slot["status"] for slot in graph(limit=5).json()["slots"]] == ["failed", "succeeded"]
    refused = [{"at": "2022-01-01"}, {"run": 99}, {"at": "nonsense"}, {"limit": 0}]
    refused.append({"at": "2023-01-01", "limit": 1})
    assert [graph(**query).status_code for query in refused] == [404, 404, 422, 422, 422]


@pytest.mark.parametrize("way", ["api", "page"])
def test_an_operator_may_choose_the_slot_but_only_an_editor_sets_variables(rig, way):
    def run(client, **variables):
        if way == "api":
            body = {"at": "2024-01-01"} | ({"env": variables} if variables else {})
            return client.post("/api/v1/jobs/a/run", json=body).status_code
        lines = "\r\n".join(map("=".join, variables.items()))
        fields = {"at": "2024-01-01T00:00Z", "env": lines}
        return client.post("/jobs/a/run-for-slot", data=fields).status_code

    holders = [("operator", None), ("admin", "default"), ("admin", None)]
    operator, of_a_group, admin = (rig.client(rig.token(*holder)) for holder in holders)
    assert [run(each, MODE="full") for each in (operator, of_a_group)] == [403, 403]
    assert run(admin, CRONWISE_JOB="x") == 422 and rig.runs("a") == []
    offered = ["Variables" in each.get("/jobs/a/run-for-slot").text for each in (operator, admin)]
    assert offered == [False, True]
    for client, variables in ((operator, {}), (admin, {"MODE": "full"})):
        assert run(client, **variables) in (201, 303)
        rig.step()
        env = order_of(rig, "a").env
        assert (env["CRONWISE_DATE"], env.get("MODE")) == ("2024-01-01", variables.get("MODE"))
        rig.finish()


def test_resuming_takes_up_every_failed_branch(rig, client):
    play(rig, 2024, "b", "c")
    fields, rig.started = {"job": "b", "at": "2024-01-01T00:00:00Z"}, []
    assert client.post("/flows/resume", data=fields).status_code == 303
    rig.live("2d")  # The server's clock is ahead of the rig's.
    assert sorted(job for job, _ in rig.started) == ["b", "c", "d"]
    assert "nothing to resume" in client.post("/flows/resume", data=fields).text


def test_a_run_whose_slot_ran_again_leads_to_its_own_instance(rig, client):
    first, second = play(rig, 2024, "b"), play(rig, 2024)
    old, new = (
        client.get(link(client.get(f"/runs/{run.id}").text, "Its flow at")).text
        for run in (first, second)
    )
    assert "b: failed" in old and "Resume flow" not in old and "b: succeeded" in new


def test_older_slots_come_in_pages(rig, client):
    runs = [play(rig, year).id for year in (2022, 2023, 2024)]

    def shown(text):
        cells = re.findall(r'class="mark \w+" href="/runs/(\d+)"', text)
        return [run for run in runs if str(run) in cells]

    newest = client.get("/flows?job=a&slots=2").text
    older = client.get("/flows" + link(newest, "Older")).text
    assert (shown(newest), shown(older)) == (runs[1:], runs[:1]) and ">Older<" not in older


def test_a_viewer_is_offered_nothing_to_do(rig, client):
    play(rig, 2024, "b")
    client.post("/backfills?job=a&start=2021-01-01T00:00Z&end=2022-01-01T00:00Z")
    viewer, offer = rig.client(rig.token("viewer")), "Resume flow|Cancel backfill|Run for a slot"
    for page in ("/flows?job=a", "/backfills/1", "/jobs/a", f"/runs/{rig.runs('d')[0].id}"):
        assert re.search(offer, client.get(page).text), page
        answer = viewer.get(page)
        assert answer.is_success and not re.search(offer, answer.text), page


def test_a_preview_offers_the_other_roots_of_a_join(rig, client):
    rig.add("other", **YEARLY)
    rig.edit("d", after="b,c,other")
    query = "job=a&start=2023-06-01&end=2024-06-01&downstream=true"
    assert "d will be skipped" in client.get(f"/backfills/preview?{query}").text
    assert 'name="also" value="other"' in client.get("/backfills/new?job=a").text
    preview = client.get(f"/backfills/preview?{query}&also=other").text
    assert "will be skipped" not in preview
    client.post(html.unescape(re.search(r'action="(/backfills\?[^"]*)"', preview)[1]))
    rig.finish_everything()
    assert rig.story("d") == [("succeeded", "2024-01-01T00:00:00Z", 1)]


def test_refusals_name_their_cause_and_no_flag(rig, client):
    rig.add("by-hand", manual=True)
    preview = "/backfills/preview?job=a&start="
    for address, cause in (
        (f"{preview}&end=", "both ends"),
        (f"{preview}nonsense&end=now", "nonsense"),
        (f"{preview}in 2d&end=in 3d", "in the future"),
        (f"{preview}2024-03-01&end=2024-04-01", "no slot in that range"),
        (f"{preview}2024-01-01&end=now&parallel=0", "Parallel"),
        ("/backfills/new?job=by-hand", "has no schedule"),
        ("/flows?job=a&at=2022-01-01", "no slot on record"),
    ):
        answer = client.get(address)
        main = answer.text.partition("<main")[2].partition("</main>")[0]
        assert answer.is_client_error and cause in main and not re.search(r" --?\w", main), address
