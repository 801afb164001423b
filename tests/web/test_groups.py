"""A token of one group, whose jobs are tied to another's in every way that there is."""

import re

import pytest

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Outcome, Status
from cronwise.engine.runs.transitions import finish
from cronwise.operations.jobs.remove import remove_jobs
from cronwise.operations.planning.bookings import book
from cronwise.operations.runs.backfills import BackfillRequest, start_backfill
from cronwise.operations.runs.manual_runs import request_run

OURS, THEIRS = {"group": "ours"}, {"group": "secret-group"}


@pytest.fixture
def rig(rig):
    rig.show_a_daemon()
    rig.add("secret-old", cron="0 * * * *", fail_fast=True, **THEIRS)
    rig.add("secret-holder", manual=True, resource="db,secret-disk", **THEIRS)
    rig.add("secret-inner", manual=True, **THEIRS)
    rig.add("secret-sibling", after="secret-old", **THEIRS)
    rig.add("secret-gone", manual=True)
    rig.add("root", cron="0 * * * *", **OURS)
    rig.add("secret-follower", after="root", **THEIRS)
    rig.add("follower", after="secret-old", **OURS)
    rig.add("skipped", after="secret-old:failure", **OURS)
    rig.add("join", after="root,secret-inner:always", **OURS)
    rig.edit("join", after="root,secret-holder")
    rig.add("waiting", manual=True, resource="db", **OURS)
    rig.add("booked", manual=True, resource="disk", **OURS)
    rig.add("needy", manual=True, needs="secret-holder", **OURS)
    rig.add("nest", manual=True, flow="secret-inner", overlap="allow", **OURS)
    rig.add("inner", manual=True, **OURS)
    rig.add("secret-nest", manual=True, flow="inner", **THEIRS)
    remove_jobs(rig.space, ["secret-gone"])
    book(rig.space, "disk", rig.now, 10**9, False, "secret note")

    rig.live("1h", finishing=False)
    rig.finish("secret-old")
    rig.finish("secret-sibling", exit_code=1)
    rig.finish("follower", signal=15)
    rig.finish("root", exit_code=1)
    for name in ("secret-holder", "waiting", "booked", "needy", "nest", "secret-nest"):
        request_run(rig.space, name)
        rig.step()
    rig.finish("secret-inner", exit_code=1)
    request_run(rig.space, "nest")
    request_run(rig.space, "secret-old", downstream=True)
    start_backfill(rig.space, "secret-old", BackfillRequest(rig.now - 10**7, rig.now))
    rig.step()
    return rig


def all_that_is_shown(rig, client):
    """From every route that reads, for every id that there is."""
    ids = {"job": range(1, 17), "run": range(1, rig.space.store.history.next_id()), "backfill": [1]}
    by_job = ("/flows?", "/flows?at=1h ago&", "/backfills?", "/backfills/new?")
    by_job += ("/backfills/preview?start=2h ago&end=now&downstream=1&",)
    urls = [f"{page}job={number}" for page in by_job for number in ids["job"]]
    for method, path in rig.routes():
        kind = next((kind for kind in ids if f"/{kind}s/{{" in path), None)
        if method == "GET":
            urls += [re.sub("{.*}", str(number), path) for number in ids.get(kind, [0])]
    return {url: client.get(url).text for url in urls}


@pytest.mark.slow
def test_it_sees_nothing_of_the_others_on_any_route(rig):
    shown = all_that_is_shown(rig, rig.client(rig.token("admin", "ours")))
    lines = {(url, line) for url, text in shown.items() for line in text.split("\n")}
    assert [
        (url, line[:2000]) for url, line in lines if "secret-" in line or "secret note" in line
    ] == []
    assert "held by (another group" in shown["/api/v1/jobs/11/why"]
    assert "cronwise_jobs 9\n" in shown["/metrics"] and "runs_total" not in shown["/metrics"]
    unscoped = rig.client(rig.token("viewer"))
    for url in ("/metrics", "/calendar.ics", "/api/v1/events", "/api/v1/agenda", "/", "/week"):
        assert "root" in shown[url] and "secret-" in unscoped.get(url).text


def test_another_group_s_job_is_like_one_that_is_not_there(rig):
    client, before = rig.client(rig.token("admin", "ours")), rig.events()
    run = rig.runs("secret-holder")[0].id
    for action in ("run", "pause", "resume", "cancel", "kill"):
        hidden, missing = (client.post(f"/api/v1/jobs/secret-{x}/{action}") for x in ("old", "olx"))
        assert (hidden.status_code, hidden.text) == (404, missing.text.replace("olx", "old"))
    for path in (
        f"runs/{run}/kill",
        f"runs/{run}/retry",
        f"runs/{run}/dismiss",
        "backfills/1/cancel",
    ):
        assert client.post(f"/api/v1/{path}").status_code == 404
    assert rig.events() == before


def test_it_cannot_start_the_others_through_a_flow(rig):
    client, onwards = rig.client(rig.token("operator", "ours")), {"downstream": True}
    backfill = {"job": "root", "from": "2h ago", "to": "now"}
    for path, body in (
        (f"runs/{rig.runs('root')[0].id}/retry", {}),
        ("jobs/root/run", {}),
        ("backfills", backfill),
    ):
        assert client.post(f"/api/v1/{path}", json=body | onwards).status_code == 403
        assert client.post(f"/api/v1/{path}", json=body).status_code == 201


def test_a_job_s_own_output_is_not_taken_for_the_name_of_another_job(rig):
    message = "upstream connect error in run 1 of 3"
    rig.add("probe", manual=True, when="false", when_timeout="1s", **OURS)
    run = request_run(rig.space, "probe")
    with rig.space.change() as now:
        cause = Cause(CauseKind.CONDITION_NOT_MET, message, 1000)
        finish(rig.space.store, run, Outcome(Status.SKIPPED, now, cause), now)
    client = rig.client(rig.token("viewer", "ours"))
    for url in (
        f"/runs/{run.id}",
        f"/api/v1/runs/{run.id}",
        "/api/v1/jobs/probe/why",
        "/api/v1/events",
    ):
        assert message in client.get(url).text, url
