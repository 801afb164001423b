"""The release's daemon and units name modules, which must still answer once the files are new."""

import json
import socket
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from support import processes, systemd
from support.old_home import calendar
from support.product import MARK
from support.release import copy_code, loads, running, upgrade_in_place
from support.servers import http_server
from support.waiting import wait_for

pytestmark = pytest.mark.slow

FETCHER = "cronwise.operations.fetching"


@pytest.fixture
def installation(tmp_path, release):
    return copy_code(release, tmp_path / "installation")


@pytest.fixture
def old(cronwise, release):
    """For commands. One of the current code's might migrate the home, and so end the old daemon."""
    return running(release, cronwise)


def start_daemon(cronwise, installation):
    """Once a job has run, the daemon and its runner have loaded what they need."""
    installed = running(installation, cronwise)
    installed("add", "first", "--in", "1ms", "true")
    daemon = installed.daemon()
    daemon.wait_to_say("succeeded")
    return daemon


def test_an_old_daemon_runs_jobs_through_a_new_runner_and_launcher(cronwise, old, installation):
    line = 'echo "$KEY has ${#KEY} letters"; echo ROWS=3 >>"$CRONWISE_OUTPUT"; exit 7'
    old("add", "job", "--manual", "--secret", "KEY=cmd:echo swordfish", line)
    old("add", "slow", "--manual", "--timeout", "100ms", "sleep 600")
    old("add", "long", "--manual", "echo $$ >>long.pid; exec sleep 600")
    daemon = start_daemon(cronwise, installation)

    def assert_the_job_runs():
        done = old("run", "job", "--wait", "--json", status=7)
        assert "**** has 9 letters\n" in done.stderr
        assert json.loads(done.stdout)["outputs"] == {"ROWS": "3"}

    upgrade_in_place(installation)
    assert_the_job_runs()  # The old runner starts the new launcher.
    assert loads(cronwise, "current", "cronwise.runner.launcher") == 1

    processes.kill(*cronwise.runners())  # It would be replaced anyway, after some thousand runs.
    wait_for(lambda: loads(cronwise, "current", "cronwise.runner.main"), "a new runner")
    assert_the_job_runs()
    old("run", "slow", "--wait", status=124)
    old("run", "long")
    old.at_gate("long")
    old("kill", "long")
    old.wait_for_run("long", "cancelled")
    assert loads(cronwise, "release", "cronwise.daemon") == 1
    assert daemon.stop() == 0


def test_an_old_daemon_is_outdated_and_not_frozen(cronwise, installation):
    daemon = running(installation, cronwise).daemon()
    cronwise.freeze(daemon)  # Otherwise it would exit once the command has migrated the home.
    assert [each["kind"] for each in cronwise.json("status", status=1)["problems"]] == ["outdated"]


def test_an_old_daemon_sends_alerts_and_pings_through_new_code(cronwise, old, installation):
    with http_server() as server:
        targets = [
            "--notify",
            f"json://{server.place}/alert",
            "--ping",
            f"http://{server.place}/up",
        ]
        old("add", "job", "--manual", *targets, "echo last words; exit 7")
        daemon = start_daemon(cronwise, installation)
        upgrade_in_place(installation)
        old("run", "job")
        wanted = {"/alert", "/up/fail"}
        wait_for(lambda: wanted <= {each.path for each in server.accepted}, "an alert and a ping")
        wait_for(lambda: "alert.sent" in old("events", "--json").stdout, "it to count as sent")
    (alert,) = [each for each in server.accepted if each.path == "/alert"]
    assert "last words" in alert.body
    assert loads(cronwise, "current", "cronwise.alerts") >= 2
    assert daemon.stop() == 0


def test_an_old_daemon_polls_a_calendar_through_new_code(cronwise, old, installation):
    day = (datetime.now(UTC) + timedelta(days=30)).replace(hour=0, minute=0, second=0)

    def keep_busy(days):
        (cronwise.folder / "new.ics").write_text(calendar("Freeze", day, day + timedelta(days)))
        (cronwise.folder / "new.ics").replace(cronwise.folder / "busy.ics")

    def first_free_day():
        (first,) = old.json("next", "job", "--from", f"{day:%F}", "-n", "1")
        return (datetime.fromisoformat(first) - day).days

    keep_busy(days=1)
    old("add", "job", "--cron", "0 12 * * *", "--avoid", "busy.ics", "true")
    assert first_free_day() == 1
    daemon = start_daemon(cronwise, installation)
    wait_for(lambda: loads(cronwise, "release", FETCHER), "the poll that a daemon starts with")
    wait_for(lambda: not cronwise.sql("SELECT 1 FROM errands"), "its end")
    upgrade_in_place(installation)
    keep_busy(days=3)
    old("run", "job")  # It wakes the daemon, which would else look in five seconds.
    wait_for(lambda: loads(cronwise, "current", FETCHER), "the poll")
    wait_for(lambda: first_free_day() == 3, "the longer event")
    assert daemon.stop() == 0


@contextmanager
def started_after_upgrade(cronwise, installation, *flags):
    """Plays systemd's part for the release's unit. Yields that, and its process once ready."""
    unit = running(installation, cronwise)("service", "install", "--print", *flags).stdout
    upgrade_in_place(installation)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")  # The kernel picks an abstract name.
        manager.settimeout(30)
        env = {name: cronwise.env[name] for name in ("HOME", MARK)} | systemd.environment(unit)
        env["NOTIFY_SOCKET"] = "@" + manager.getsockname()[1:].decode()
        with subprocess.Popen(systemd.command(unit, "ExecStart"), env=env, cwd="/") as service:
            try:
                wait_for(lambda: b"READY=1" in manager.recv(4096), "it to be ready")
                assert loads(cronwise, "current", "cronwise") == 1
                yield unit, service
            finally:
                service.kill()


def test_the_daemon_unit_of_the_release_starts_and_reloads_new_code(cronwise, old, installation):
    old("add", "job", "--manual", "echo ran")
    with started_after_upgrade(cronwise, installation) as (unit, service):
        cronwise.configure("workers = 3")
        subprocess.run(systemd.command(unit, "ExecReload", service.pid), check=True)
        wait_for(lambda: cronwise.json("status")["daemon"].get("workers") == 3, "the new setting")
        assert cronwise("run", "job", "--wait").stdout == "ran\n"


def test_the_web_unit_of_the_release_starts_new_code(cronwise, installation):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    flags = ["--web", "--port", str(port), "--allow-host", "cron.example"]
    with started_after_upgrade(cronwise, installation, *flags):
        url, host = f"http://127.0.0.1:{port}/healthz", {"Host": "cron.example"}
        assert httpx2.get(url, headers=host, timeout=20, trust_env=False).status_code == 200
