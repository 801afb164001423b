import pytest

from cronwise.background.observers import run_observers
from cronwise.core.urls import masked_url
from cronwise.operations.jobs.lifecycle import pause_jobs, resume_jobs

HOOKS = {"on_failure": "bad", "on_success": "good"}


def heard(rig, exit_code=0):
    """Lets every delivery end."""
    orders = []
    while ended := rig.end_tasks(exit_code):
        orders += ended
    return [(each.env["CRONWISE_EVENT"], int(each.env["CRONWISE_COUNT"])) for each in orders]


def run(rig, exit_codes, every="1s", delivery=0):
    alerts = []
    for exit_code in exit_codes:
        rig.live(every, finishing=False)
        rig.finish(exit_code=exit_code)
        alerts += heard(rig, delivery)
    return alerts


def test_repeats_are_folded_into_one_alert_a_window(rig):
    rig.configure(fold_alerts=30_000)
    rig.add("job", every="1s", **HOOKS)
    assert run(rig, [1] * 65) == [("failed", 1), ("failed", 29), ("failed", 30)]
    assert run(rig, [0, 0]) == [("recovered", 1), ("succeeded", 1)]
    pause_jobs(rig.space, ["job"], None)
    rig.live("1m")
    assert heard(rig) == []


@pytest.mark.slow
def test_a_fresh_failure_is_told_at_once_but_flapping_is_folded(rig):
    rig.add("job", every="1s", on_failure="bad")
    assert run(rig, [1, 0, 1]) == [("failed", 1)] * 2
    assert run(rig, [0, 1] * 20) == [("failed", 1)]
    pause_jobs(rig.space, ["job"], None)
    rig.live("1h")
    assert heard(rig) == [("failed", 1)]


def test_an_alert_is_tried_again_across_restarts_with_growing_pauses(rig):
    rig.add("job", **{"in": "1s"}, on_failure="bad")
    run(rig, [1], delivery=1)
    tried_at = []
    for second in range(1, 20):
        rig.restart()
        rig.live("1s")
        tried_at += [second] * len(heard(rig, exit_code=int(second < 10)))
    assert tried_at == [1, 3, 7, 15]


def test_an_alert_in_flight_is_not_sent_again_by_the_next_daemon(rig):
    rig.add("job", **{"in": "1s"}, on_failure="bad")
    rig.live("1s", finishing=False)
    rig.finish(exit_code=1)
    rig.restart()
    rig.live("10s")
    assert heard(rig) == [("failed", 1)]


def test_a_recovery_does_not_overtake_the_failure_at_a_target_that_was_down(rig):
    rig.add("job", every="100ms", notify="json://127.0.0.1/")
    for exit_code in (1, 0):
        rig.live("100ms", finishing=False)
        rig.finish(exit_code=exit_code)
        rig.end_tasks(exit_code=1)
    rig.live("1s")
    sent = rig.end_tasks() + rig.end_tasks()
    assert [order.stdin.split('"')[5] for order in sent] == ["failed", "recovered"]


def test_an_alert_that_is_refused_holds_back_no_other_kind(rig):
    rig.add("job", every="1m", expect_every="10s", on_failure="picky")
    rig.live("59s")
    assert heard(rig, exit_code=1) == [("overdue", 1)]
    rig.live("1s", finishing=False)
    assert heard(rig, exit_code=1) == [("overdue", 1)]
    rig.finish(exit_code=1)
    assert heard(rig) == [("failed", 1)]


def test_what_waits_follows_its_url_or_else_the_mended_one(rig):
    rig.add("job", every="1h", notify=["json://a", "json://b", "json://c"])
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    rig.end_tasks(exit_code=1)
    rig.edit("job", notify=["json://c", "json://a", "json://mended"])
    rig.live("1s")
    assert [order.stdin.split('"')[3][7:] for order in rig.tasks] == ["a", "mended", "c"]


def test_each_kind_of_trouble_raises_its_alert(rig):
    rig.configure(on_failure="for every job")
    rig.add("job", every="1m", catch_up="skip", break_after=1)
    rig.jump("3m")
    rig.step()
    rig.finish(stopped="timeout")
    assert heard(rig) == [("missed", 1), ("timed_out", 1), ("breaker_open", 1)]


def test_silence_raises_an_alert_but_not_while_the_job_is_paused(rig):
    rig.add("job", cron="30 0 * * *", expect_every="1h", **HOOKS)
    rig.live("89m")
    assert heard(rig) == [("succeeded", 1)]
    rig.live("1m")
    assert heard(rig) == [("overdue", 1)]
    pause_jobs(rig.space, ["job"], None)
    rig.live("5h")
    resume_jobs(rig.space, ["job"])
    rig.live("59m")
    assert heard(rig) == []
    rig.live("1m")
    assert heard(rig) == [("overdue", 1)]


def test_deadlines_set_by_a_wrong_clock_do_not_silence_alerts(rig):
    rig.add("job", manual=True, expect_every="1h", on_failure="bad")
    rig.step()
    rig.jump("2098-01-01T00:00:00Z")
    rig.step()
    heard(rig, exit_code=1)
    rig.jump("2027-01-04T00:00:00Z")
    rig.step()
    assert heard(rig) == [("overdue", 1)]
    rig.live("1h")
    assert heard(rig) == [("overdue", 1)]


def test_a_job_can_replace_or_decline_the_default_targets(rig):
    rig.configure(notify=["json://default.test"])
    for name, own in (("a", []), ("b", ["json://own.test"]), ("c", ["none"])):
        rig.add(name, every="1s", notify=own)
    rig.live("1s", finishing=False)
    rig.finish(exit_code=1)
    urls = [order.stdin.split('"')[3] for order in rig.tasks]
    assert urls == ["json://default.test", "json://own.test"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("slack://T1/B2/C3/#ops", "slack://****"),
        ("tgram://123:abc/42", "tgram://****"),
        ("mailtos://me:pa&ss=w0rd@a.test", "mailtos://me:****@a.test"),
        ("mailtos://me:Xy?k=9@a.test?to=a@b.test", "mailtos://me:****@a.test?to=a@b.test"),
        ("https://a.test/api/push/aB3dE5fG7h", "https://a.test/api/push/****"),
        ("dbus://", "dbus://"),
        ("json://127.0.0.1:8080/hook", "json://127.0.0.1:8080/hook"),
        ("jsons://me:p/a?s@s@a.test/x?+X-Key=k", "jsons://me:****@a.test/x?+X-Key=****"),
        (
            "mailto://a.test?user=me&pass=p&to=a@b.test",
            "mailto://a.test?user=****&pass=****&to=a@b.test",
        ),
        ("https://token@a.test/ping/0123456789abcdef01", "https://****@a.test/ping/****"),
    ],
)
def test_credentials_are_masked(url, shown):
    assert masked_url(url) == shown == masked_url(shown)


def test_a_step_of_the_clock_does_not_let_a_recovery_withdraw_a_first_alert(rig):
    rig.add("job", every="1m", on_failure="bad", overlap="allow")
    rig.live("2m", finishing=False)
    rig.end(1, exit_code=1)
    rig.scheduler.step(None)
    run_observers(rig.daemon_space, runner=None)
    rig.jump("-2s")
    rig.finish()
    rig.live("3s")
    assert heard(rig) == [("failed", 1)]
