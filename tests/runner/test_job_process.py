"""The state that a job's process starts in, however the daemon was started."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest

from support.waiting import wait_for

CATCHABLE = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}


def spoil_signals():
    for number in CATCHABLE:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, CATCHABLE)


@pytest.mark.parametrize("in_place", [False, True], ids=["daemon", "in place"])
def test_job_starts_clean(cronwise, in_place):
    # In place of a shell, which would reset its own mask, a program that changes nothing.
    reporter = cronwise.folder / "reporter"
    reporter.write_text("#!/usr/bin/env -S cat /proc/self/status --\n")
    reporter.chmod(0o700)
    schedule = ["--manual"] if in_place else ["--in", "1ms"]
    cronwise("add", "job", *schedule, "--shell", str(reporter), "line")
    command = ["run", "job"] if in_place else ["daemon"]
    cronwise.start(*command, preexec_fn=spoil_signals, umask=0o027)
    cronwise.wait_for_run("job", "failed")  # There are no files named `-c` and `line`.

    status = dict(re.findall(r"(\w+):\t(\S+)", cronwise("logs", "job").stdout))
    assert status["NSsid"] == status["NSpgid"] == status["NSpid"]
    assert status["Umask"] == "0027"
    for field in ("SigIgn", "SigBlk"):
        assert [each for each in CATCHABLE if int(status[field], 16) >> each - 1 & 1] == []


def test_job_gets_none_of_our_descriptors(cronwise):
    cronwise("add", "other", "--in", "1ms", "--stdin", "text", "echo log; touch up; sleep 600")
    with open(cronwise.scratch / "inherited", "w") as inherited:
        cronwise.daemon(pass_fds=[inherited.fileno()])
    wait_for((cronwise.folder / "up").exists)
    cronwise("add", "job", "--manual", "ls /proc/$$/fd; true")
    assert cronwise("run", "job", "--wait").stdout.split() == ["0", "1", "2"]


def environment_of(cronwise, **options):
    return json.loads(cronwise("run", "job", "--wait", **options).stdout)


def test_environment_is_the_daemons_then_the_path_then_its_own_then_the_facts(cronwise):
    added_under = f"/added/under:{cronwise.env['PATH']}"
    show = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
    flags = ["--manual", "--env", "BOTH=job", "--env", "OWN=a=b c"]
    cronwise("add", "job", *flags, "--", *show, env={"PATH": added_under, "ADDER": "1"})
    systemd = {"NOTIFY_SOCKET": str(cronwise.scratch / "notify"), "WATCHDOG_USEC": "60000000"}
    systemd |= {"INVOCATION_ID": "0f", "JOURNAL_STREAM": "8:1"}
    cronwise.daemon(env={"BOTH": "daemon", "DAEMON": "1", "CRONWISE_JOB": "outer"} | systemd)

    seen, again = environment_of(cronwise, env={"CALLER": "1"}), environment_of(cronwise)
    run = cronwise.runs("job")[0]
    expected = {
        "DAEMON": "1",
        "BOTH": "job",
        "OWN": "a=b c",
        "PATH": added_under,
        "PWD": str(cronwise.folder),
        "CRONWISE_JOB": "job",
        "CRONWISE_RUN_ID": str(run["id"]),
        "CRONWISE_ATTEMPT": "1",
        "CRONWISE_SCHEDULED_AT": run["scheduled_at"],
    }
    assert {name: seen.get(name) for name in expected} == expected
    assert seen.keys().isdisjoint({"ADDER", "CALLER", *systemd})
    assert seen["CRONWISE_RUN_KEY"] != again["CRONWISE_RUN_KEY"]


def test_pythons_own_change_of_locale_does_not_reach_the_job(cronwise):
    cronwise("add", "job", "--manual", 'echo "${LC_CTYPE-unset}"')
    assert cronwise("run", "job", env={"LANG": "C"}).stdout == "unset\n"
    assert cronwise("run", "job", env={"LC_CTYPE": "POSIX"}).stdout == "POSIX\n"


@pytest.mark.parametrize("in_place", [False, True], ids=["daemon", "in place"])
def test_relative_home_reaches_the_job_as_an_absolute_one(cronwise, in_place):
    cronwise.env["CRONWISE_HOME"] = "../cronwise"
    cronwise("add", "job", "--manual", "--cwd", "/", 'printf %s "$CRONWISE_HOME"')
    if not in_place:
        cronwise.daemon()
    assert Path(cronwise("run", "job", "--wait").stdout) == cronwise.home
