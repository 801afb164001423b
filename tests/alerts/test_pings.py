import json
import random
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import pytest

from cronwise.alerts.outbox import target_for
from cronwise.alerts.ping_protocols import ping_request
from cronwise.alerts.senders import ping
from cronwise.core.model.alerts import Alert
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Status
from cronwise.engine.runs.transitions import drop_queued, queue_attempt, stop_run
from cronwise.operations.jobs.lifecycle import cancel_jobs
from support.rig import Rig
from support.servers import http_server

URL = "https://hc.test/key/slug?create=1"
KUMA = "https://kuma.test/api/push/Ab3dEf6hIj?status=up&msg=OK&ping="
ONCE = {"in": "1s", "ping": URL}


def requests_of(orders):
    messages = [json.loads(order.stdin) for order in orders]
    return [ping_request(url, Alert(*facts)) for _, url, facts in messages]


def delivered(rig):
    rig.step()
    orders = []
    while ended := rig.end_tasks():
        orders += ended
    return requests_of(orders)


def signals(requests):
    """Each as its endpoint, and the number of its `rid` in order of appearance."""
    rids, found = {}, []
    for parts in (urlsplit(each.url) for each in requests):
        query = parse_qs(parts.query)
        assert query["create"] == ["1"]
        rid = query.get("rid") and rids.setdefault(UUID(query["rid"][0]), len(rids) + 1)
        found.append((parts.path.removeprefix("/key/slug") or "ok", rid))
    return found


def kill(rig, run_id):
    with rig.space.change() as now:
        stop_run(rig.space.store, run_id, Cause(CauseKind.KILLED, "me"), now)
    rig.step()


def end_those_told_to_stop(rig):
    for run_id in rig.told_to_stop():
        rig.end(run_id, signal=15, stopped="request")
    rig.step()


@pytest.mark.parametrize(
    ("result", "end"),
    [
        ({"exit_code": 0}, "ok"),
        ({"exit_code": 3}, "/fail"),
        ({"signal": 15, "stopped": "timeout"}, "/fail"),
        ({"signal": 9, "stopped": "lease"}, "/fail"),
        ({"error": "no such folder"}, "/fail"),
    ],
)
def test_a_start_and_its_end_share_a_rid(rig, result, end):
    rig.add("job", **ONCE)
    rig.live("1s", finishing=False)
    rig.finish(**result)
    assert signals(delivered(rig)) == [("/start", 1), (end, 1)]


@pytest.mark.parametrize("retries", [0, 2])
def test_a_killed_run_sends_a_failure_but_raises_no_alert(rig, retries):
    rig.add("job", **ONCE, retries=retries, on_failure="bad")
    rig.live("1s", finishing=False)
    kill(rig, *rig.running)
    end_those_told_to_stop(rig)
    sent = delivered(rig)
    assert signals(sent) == [("/start", 1), ("/fail", 1)] and "killed" in sent[1].text


def test_a_replaced_run_ends_before_the_next_starts(rig):
    rig.add("job", every="1s", overlap="replace", ping=URL)
    rig.live("2s", finishing=False)
    end_those_told_to_stop(rig)
    rig.finish()
    assert signals(delivered(rig)) == [("/start", 1), ("/fail", 1), ("/start", 2), ("ok", 2)]


def test_overlapping_runs_that_end_together_each_send_an_end(rig):
    rig.add("job", every="1s", overlap="allow", ping=URL)
    rig.live("3s", finishing=False)
    rig.finish()
    assert signals(delivered(rig)) == [(to, n) for to in ("/start", "ok") for n in (1, 2, 3)]


def test_retries_are_one_run_and_a_retry_by_hand_is_another(rig):
    rig.add("job", **ONCE, retries=2, retry_delay="1s", retry_jitter=0)
    for _ in range(3):
        rig.live("5s", finishing=False)
        rig.finish(exit_code=1)
    with rig.space.change() as now:
        queue_attempt(rig.space.store, rig.space.job("job"), rig.runs("job")[-1], now, now, "me")
    rig.live("1s")
    assert len(rig.runs("job")) == 4
    assert signals(delivered(rig)) == [("/start", 1), ("/fail", 1), ("/start", 2), ("ok", 2)]


@pytest.mark.parametrize("how", ["kill", "cancel", "skip"])
def test_a_run_whose_retry_is_dropped_sends_one_failure_with_its_log(rig, how):
    rig.add("job", **ONCE, retries=1, retry_delay="1m")
    rig.live("1s", finishing=False)
    rig.print(*rig.running, "disk full\n")
    rig.finish(exit_code=1)
    if how == "kill":
        kill(rig, rig.runs("job")[-1].id)
    elif how == "cancel":
        cancel_jobs(rig.space, ["job"], kill=False)
    else:
        with rig.space.change() as now:
            cause = Cause(CauseKind.BREAKER_OPEN)
            drop_queued(rig.space.store, rig.space.job("job"), Status.SKIPPED, cause, now)
    sent = delivered(rig)
    assert signals(sent) == [("/start", 1), ("/fail", 1)] and "disk full" in sent[1].text


def test_a_run_that_never_started_sends_nothing(rig):
    rig.add("job", every="1s", overlap="queue", ping=URL)
    rig.live("2s", finishing=False)
    kill(rig, rig.runs("job")[-1].id)
    assert signals(delivered(rig)) == [("/start", 1)]


@pytest.mark.own_rig
def test_two_installations_use_different_rids(tmp_path):
    starts = []
    for name in ("one", "two"):
        rig = Rig(tmp_path / name)
        rig.add("job", **ONCE)
        rig.live("1s", finishing=False)
        starts += delivered(rig)
        rig.close()
    assert signals(starts) == [("/start", 1), ("/start", 2)]


def test_a_slow_target_gets_an_end_for_each_start_and_its_backlog_is_bounded(rig):
    chance, orders = random.Random(1), []
    rig.add("job", every="1s", overlap="allow", max_running=3, ping=URL)
    for _ in range(120):
        rig.live("1s", finishing=False)
        for run_id in list(rig.running):
            if chance.random() < 0.6:
                rig.end(run_id, exit_code=chance.choice([0, 1]))
        if chance.random() < 0.3:
            orders += rig.end_tasks()
        assert len(rig.space.store.outbox.unsent()) < 20
    rig.finish()
    sent = signals(requests_of(orders) + delivered(rig))
    starts = [rid for to, rid in sent if to == "/start"]
    assert 10 < len(starts) < 60 and starts == sorted(rid for to, rid in sent if to != "/start")


def test_after_an_outage_only_the_latest_runs_are_reported(rig):
    rig.add("job", every="1s", ping=URL)
    rig.live("1s")
    rig.end_tasks(exit_code=1)
    rig.live("5s")
    assert signals(delivered(rig)) == [("/start", 1), ("ok", 1), ("/start", 2), ("ok", 2)]


def test_a_start_that_the_release_queued_is_delivered_and_its_end_has_no_rid_either(rig):
    rig.add("job", **{"in": "1s"})
    rig.live("1s", finishing=False)
    rig.edit("job", ping=URL)
    facts = {"kind": "started", "job": "job", "at": rig.now, "run": rig.runs("job")[0].id}
    with rig.space.change():
        rig.space.store._db.execute(
            "INSERT INTO outbox (job_id, channel, fingerprint, kind, facts, state, due_at, held,"
            " tries) VALUES (?, ?, ?, 'started', ?, 'pending', 0, ?, 0)",
            [*target_for(rig.space.job("job"), "ping", URL), json.dumps(facts), False],
        )
    assert signals(delivered(rig)) == [("/start", None)]
    rig.finish()
    assert signals(delivered(rig)) == [("ok", None)]


def test_uptime_kuma_gets_only_ends(rig):
    rig.add("job", every="1s", ping=KUMA)
    for exit_code in (0, 3):
        rig.live("1s", finishing=False)
        rig.finish(exit_code=exit_code, duration=250)
    assert [urlsplit(each.url).query for each in delivered(rig)] == [
        "msg=OK&status=up&ping=250",
        "status=down&msg=exit%203&ping=250",
    ]


def test_uptime_kuma_gets_a_get_in_which_the_reason_stays_text():
    with http_server() as web:
        url = f"http://{web.place}/kuma/api/push/token?status=up&msg=OK&ping="
        ping(url, Alert("started", "job", 0))
        ping(url, Alert("failed", "job", 0, "a&status=up#é"))
    (request,) = web.accepted
    parts = urlsplit(request.path)
    assert (request.method, parts.path) == ("GET", "/kuma/api/push/token")
    assert parse_qs(parts.query) == {"status": ["down"], "msg": ["a&status=up#é"]}
