import json
import signal
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from apprise import Apprise
from apprise.manager_plugins import NotificationManager

from cronwise.alerts.senders import notify, why_unusable
from cronwise.core.model.alerts import Alert
from support import processes
from support.product import gate
from support.servers import http_server, smtp_server
from support.waiting import wait_for


@pytest.fixture
def web():
    with http_server() as server:
        yield server


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def test_two_failures_and_a_success_with_the_daemon_killed_in_the_backoff(cronwise):
    daemon = cronwise.daemon()
    cronwise(
        *("add", "job", "--in", "1ms", "--retries", "5", "--retry-delay", "1s"),
        *("--retry-jitter", "0", "--on-failure", "echo >>alerts", "--on-success", "echo >>done"),
        'echo $CRONWISE_RUN_KEY >>keys; [ "$CRONWISE_ATTEMPT" = 3 ]',
    )
    daemon.wait_to_say("as attempt 2")
    daemon.stop(signal.SIGKILL)
    cronwise.daemon()
    cronwise.wait_for_lines("done")
    runs = cronwise.runs("job")
    assert [run["status"] for run in runs] == ["failed", "failed", "succeeded"]
    delays = [seconds(b["due_at"]) - seconds(a["finished_at"]) for a, b in pairwise(runs)]
    assert delays == pytest.approx([1, 2], abs=0.001)
    assert all(seconds(run["started_at"]) >= seconds(run["due_at"]) for run in runs)
    assert cronwise.lines("keys") == cronwise.lines("keys")[:1] * 3
    assert cronwise.lines("alerts") == cronwise.json("dead") == []


def test_one_dead_letter_and_one_alert_once_the_target_is_back(cronwise, web):
    web.status, daemon = 503, cronwise.daemon()
    cronwise(
        *("add", "job", "--in", "1ms", "--retries", "2", "--retry-delay", "10ms"),
        *("--notify", f"json://me:hunter2@{web.place}/", "echo '<b>disk full</b>'; exit 7"),
    )
    daemon.wait_to_say("alert delayed")
    shown = cronwise("doctor", status=1).stdout + cronwise("why", "job").stdout
    assert shown.count("me:****@") == 2
    daemon.stop(signal.SIGKILL)
    web.status, second = 200, cronwise.daemon()
    second.wait_to_say("alert sent")
    second.stop()
    (request,) = web.accepted
    message = json.loads(request.body)
    assert message["title"].startswith("job failed on ") and message["type"] == "failure"
    assert "Exit code: 7" in message["message"] and "<b>disk full</b>" in message["message"]
    assert [run["attempt"] for run in cronwise.json("dead")] == [3]
    for command in ("show job", "list --json", "events --json", "export", "why job"):
        shown += cronwise(*command.split()).stdout
    assert "hunter2" not in shown + daemon.log + second.log


def test_mail_for_a_lost_run_and_its_recovery_with_output_kept_as_text(cronwise):
    with smtp_server() as (port, mailbox):
        cronwise.configure(f'notify = "mailto://127.0.0.1:{port}?from=a@b.test&to=c@d.test"')
        cronwise.daemon()
        cronwise("add", "job", "--in", "1ms", f"echo '<img src=x>'; {gate('job')}")
        cronwise.at_gate("job")
        wait_for(lambda: cronwise("logs", "job").stdout)
        processes.kill(*cronwise.runners())
        wait_for(lambda: mailbox, "the alert")
        cronwise.open_gate("job")
        cronwise("retry", "1", "--wait")
        wait_for(lambda: len(mailbox) == 2, "the recovery")
    assert [mail["Subject"].split(" on ")[0] for mail in mailbox] == [
        "job was lost",
        "job recovered",
    ]
    assert "<img src=x>" in mailbox[0].get_body(["plain"]).get_content()
    html = mailbox[0].get_body(["html"])
    assert html is None or "<img" not in html.get_content()


def test_a_target_that_hangs_delays_no_job_and_shows_in_no_ps_line(cronwise, web):
    web.may_answer.clear()
    cronwise.daemon("--workers", "1")
    cronwise("add", "job", "--every", "100ms", "--ping", f"http://{web.place}/k3y", "echo >>ran")
    wait_for(lambda: web.accepted, "a ping")
    cronwise.wait_for_lines("ran", len(cronwise.lines("ran")) + 10)
    assert len(web.accepted) == 1
    assert not any(b"k3y" in b"".join(processes.arguments(pid)) for pid in cronwise.processes())


def test_pings_and_hooks_need_no_daemon_and_get_facts_as_text(cronwise, web):
    hook = 'printf "%s\\n" "$CRONWISE_JOB $CRONWISE_EXIT_CODE" "$CRONWISE_LOG_TAIL" >>alerts'
    cronwise(
        *("add", "job", "--manual", "--ping", f"http://me:pw@{web.place}/id?a=b"),
        *("--on-failure", hook, "echo '$(touch spliced)'; test -e fine"),
    )
    cronwise("run", "job", status=1)
    (cronwise.folder / "fine").touch()
    cronwise("run", "job")
    paths = ["/id/start?a=b", "/id/fail?a=b", "/id/start?a=b", "/id?a=b"]
    assert [request.path.partition("&rid=")[0] for request in web.accepted] == paths
    assert web.accepted[1].login == "Basic bWU6cHc=" and "spliced" in web.accepted[1].body
    assert cronwise.lines("alerts") == ["job 1", "$(touch spliced)"]
    assert not (cronwise.folder / "spliced").exists()


def test_a_long_log_is_cut_to_what_the_service_takes(web, monkeypatch):
    monkeypatch.setattr(type(Apprise.instantiate("json://a.test")), "body_maxlen", 1024)
    notify(f"json://{web.place}/", Alert("failed", "job", 0, log_tail="x" * 1990 + "the end"))
    message = json.loads(web.accepted[0].body)["message"]
    assert 500 < len(message) < 1024 and "Job: job" in message and "the end" in message


def test_with_no_daemon_a_start_is_pinged_while_the_run_goes_on(cronwise, web):
    cronwise("add", "job", "--manual", "--ping", f"http://{web.place}/id", gate("job"))
    run = cronwise.start("run", "job")
    wait_for(lambda: web.accepted, "the ping")
    cronwise.open_gate("job")
    assert run.wait() == 0 and endpoints(web) == ["/id/start", "/id"]


def endpoints(web):
    return [each.path.partition("?")[0] for each in web.accepted]


def test_with_no_daemon_an_interrupted_run_pings_its_end(cronwise, web):
    cronwise("add", "job", "--manual", "--ping", f"http://{web.place}/id", gate("job"))
    run = cronwise.start("run", "job")
    cronwise.at_gate("job")
    run.send_signal(signal.SIGINT)
    run.wait()
    wait_for(lambda: endpoints(web) == ["/id/start", "/id/fail"], "both pings")


def test_a_killed_run_pings_its_end_and_neither_daemon_nor_runner_loads_the_client(cronwise, web):
    daemon = cronwise.daemon()
    cronwise("add", "job", "--in", "1ms", "--ping", f"http://{web.place}/id", gate("job"))
    cronwise.at_gate("job")
    cronwise("kill", "job")
    wait_for(lambda: endpoints(web) == ["/id/start", "/id/fail"], "both pings")
    for pid in (daemon.pid, *cronwise.runners()):  # The client cannot be loaded without `ssl`.
        assert "/_ssl." not in Path(f"/proc/{pid}/maps").read_text()


@pytest.mark.parametrize(
    ("url", "service", "advice"),
    [
        (
            "dbus://",
            "dbus",
            "needs the package dbus-python, which needs a compiler. Write desktop:",
        ),
        ("gnome://", "gnome", "needs the package PyGObject"),
        ("growl://cronwise", "growl", "needs the package gntp, as in: pipx inject cronwise gntp"),
        ("slack://", None, "a part of this slack:// URL is missing or wrong"),
    ],
)
def test_a_known_scheme_is_not_called_unknown(monkeypatch, url, service, advice):
    if service:
        monkeypatch.setattr(NotificationManager()[service], "enabled", False)
    assert advice in why_unusable(url)


def test_notify_test_says_which_target_failed_and_why(cronwise, web):
    url = f"json://me:hunter2@{web.place}/"
    assert cronwise.json("notify", "test", url)[0]["sent"] and len(web.accepted) == 1
    web.status = 401
    complaint = cronwise("notify", "test", url, status=1).stderr
    assert "401" in complaint and "hunter2" not in complaint
    assert "does not know" in cronwise("notify", "test", "nosuch://token", status=1).stderr
    assert "no target" in cronwise("notify", "test", status=2).stderr


def test_a_masked_export_applies_here_and_is_refused_elsewhere(cronwise):
    cronwise("add", "job", "--manual", "--ping", "https://me:hunter2@a.test/", "true")
    masked = cronwise("export").stdout
    assert "1 unchanged" in cronwise("apply", "-", input=masked).stdout
    assert "hunter2" in cronwise("export", "--credentials").stdout
    cronwise("remove", "job", "--yes")
    assert "is masked" in cronwise("apply", "-", input=masked, status=2).stderr


def test_a_run_by_hand_waits_for_its_condition_and_goes_through_its_retries(cronwise):
    cronwise(
        *("add", "job", "--manual", "--retries", "1", "--retry-delay", "10ms"),
        *("--when", "echo >>tries; [ $(wc -l <tries) -gt 1 ]", "echo $CRONWISE_ATTEMPT; exit 4"),
    )
    assert cronwise("run", "job", status=4).stdout == "1\n2\n"
    assert len(cronwise.lines("tries")) == 3
    cronwise("edit", "job", "--when", "echo offline; false", "--when-timeout", "0s")
    assert "exit 1, offline" in cronwise("run", "job", status=125).stderr


def test_a_plain_webhook_leads_to_the_url_that_works(cronwise, web):
    url, hint = f"http://me:hunter2@{web.place}/hook", "write json:// in place of http://"
    said = cronwise("add", "job", "--manual", "--notify", url, "true").stderr
    assert hint in said and "hunter2" not in said
    cronwise("edit", "job", "--unset", "notify")
    cronwise.configure(f'notify = ["https://{web.place}/hook"]')
    hint = "write jsons:// in place of https://"
    assert hint in cronwise("notify", "test", status=1).stderr
    assert hint in " ".join(cronwise("doctor", status=None).stdout.split())
    cronwise("notify", "test", url.replace("http", "json"))
