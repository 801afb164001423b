"""The unit: as systemd reads it, and with its own commands run as systemd would run them."""

import os
import re
import socket
import subprocess
from contextlib import ExitStack

import pytest

from support import systemd
from support.waiting import wait_for

AWKWARD = """my 100% $HOME "it's" \\ é"""


def printed_unit(cronwise, **env):
    return cronwise("service", "install", "--print", env=env).stdout


@pytest.fixture
def service(cronwise):
    with ExitStack() as stack:
        yield systemd.Service(cronwise, stack, printed_unit(cronwise))


def test_systemd_reads_the_unit_as_it_is_meant(cronwise):
    unit = printed_unit(cronwise, CRONWISE_HOME=AWKWARD)
    assert systemd.complaints(unit, cronwise.scratch) == []
    assert {
        "Type: notify",
        "WatchdogSec: 1min",
        "Restart: on-failure",
        "KillMode: process",
        "OOMPolicy: continue",
        "CPUWeight: 1000",
        "Delegate: no",
        f"Environment: CRONWISE_HOME={cronwise.folder / AWKWARD}",
    } <= set(systemd.verify(unit, cronwise.scratch, "debug"))
    assert systemd.values(unit, "StartLimitIntervalSec") == ["0"]
    assert systemd.values(unit, "MemoryLow") == ["64M"]
    assert systemd.values(unit, "After") == ["dbus.socket"]


@pytest.mark.parametrize("manager", ["--user", "--system"])
@pytest.mark.parametrize("flags", [[], ["--web"], ["--worker", "--queue", "gpu,big"]])
def test_systemd_accepts_every_unit(cronwise, manager, flags):
    system = ["--system"] if manager == "--system" else []
    env = {"CRONWISE_DATABASE": "postgresql://me:hunter2@127.0.0.1/jobs", "CRONWISE_HOME": AWKWARD}
    unit = cronwise("service", "install", "--print", *system, *flags, env=env).stdout
    assert systemd.complaints(unit, cronwise.scratch, manager) == [] and "hunter2" not in unit
    assert systemd.values(unit, "WantedBy") == ["multi-user.target" if system else "default.target"]
    assert systemd.values(unit, "KillMode") == ([] if "--web" in flags else ["process"])
    if "--worker" in flags:
        assert " ".join(systemd.command(unit, "ExecStart")).endswith("--queue big --queue gpu")


def test_without_a_home_the_folders_of_the_shell_are_carried_over(cronwise):
    data = str(cronwise.scratch / "my data")
    unit = printed_unit(cronwise, CRONWISE_HOME="", XDG_DATA_HOME=data, XDG_STATE_HOME="")
    assert systemd.environment(unit) == {"XDG_DATA_HOME": data}
    assert systemd.values(unit, "UnsetEnvironment") == [
        "CRONWISE_HOME XDG_CONFIG_HOME XDG_STATE_HOME"
    ]
    assert systemd.complaints(unit, cronwise.scratch) == []


@pytest.mark.parametrize("name", ["two\nlines", "caf\udce9"])
def test_a_home_that_no_unit_can_name_is_refused(cronwise, name):
    done = cronwise("service", "install", "--print", env={"CRONWISE_HOME": name}, status=2)
    assert "cannot hold" in done.stderr and done.stdout == ""


def test_the_daemon_says_that_it_is_ready_alive_and_stopping(cronwise, service):
    daemon = service.start()
    service.wait_until_told("READY=1")
    assert cronwise.json("status")["daemon"]["pid"] == daemon.pid
    service.wait_until_told("WATCHDOG=1", times=3)
    daemon.terminate()
    service.wait_until_told("STOPPING=1")
    assert daemon.wait(timeout=20) == 0


def test_jobs_cannot_speak_for_the_daemon(cronwise, service):
    service.start()
    service.wait_until_told("READY=1")
    cronwise("add", "look", "--manual", "env")
    seen = cronwise("run", "look", "--wait").stdout
    assert "CRONWISE_JOB=look" in seen
    assert "NOTIFY_SOCKET" not in seen and "WATCHDOG_" not in seen


def test_reload_reads_the_settings_again(cronwise, service):
    daemon = service.start()
    service.wait_until_told("READY=1")
    cronwise.configure("workers = 3")
    subprocess.run(systemd.command(service.unit, "ExecReload", daemon.pid), check=True)
    wait_for(lambda: cronwise.json("status")["daemon"].get("workers") == 3, "the new setting")
    assert daemon.poll() is None


def test_a_job_survives_a_restart(cronwise, service):
    first = service.start()
    service.wait_until_told("READY=1")
    line = "echo a; touch began; until [ -e go ]; do sleep 0.05; done; echo b; exit 7"
    cronwise("add", "long", "--manual", line)
    cronwise("run", "long")
    wait_for((cronwise.folder / "began").exists, "the job to begin")

    first.terminate()
    assert first.wait(timeout=20) == 0  # Within the default drain, so it did not wait.
    service.start()
    service.wait_until_told("READY=1", times=2)
    assert [run["status"] for run in cronwise.runs("long")] == ["running"]

    (cronwise.folder / "go").touch()
    assert cronwise.wait_for_run("long", "failed")["exit_code"] == 7
    assert cronwise("logs", "long").stdout == "a\nb\n"
    assert len(cronwise.runs("long")) == 1


def test_beside_another_daemon_it_fails_so_that_systemd_tries_again(cronwise, service):
    other = cronwise.daemon()
    assert service.start().wait(timeout=20) == 1
    other.stop()
    service.start()
    service.wait_until_told("READY=1")


@pytest.mark.parametrize("is_journal", [True, False])
def test_lines_have_a_timestamp_unless_the_journal_adds_one(cronwise, is_journal):
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile() as lines:
        status = os.fstat((theirs if is_journal else ours).fileno())
        env = {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        cronwise.start("daemon", env=env, stdout=theirs)
        ours.settimeout(30)
        line = lines.readline()
    assert "started" in line and bool(re.match(r"\d{4}-", line)) != is_journal
