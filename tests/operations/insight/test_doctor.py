"""`doctor` beside things that never answer."""

import os
import threading

import pytest

from cronwise.host.patience import OutOfTime, Patience
from cronwise.host.probe import NoAnswer
from support.dead_mount import dead_mount
from support.waiting import wait_for


def test_it_names_what_does_not_answer_once_and_exits_though_a_probe_cannot_be_killed(cronwise):
    os.mkfifo(cronwise.folder / "pipe")
    with dead_mount(cronwise) as mount:
        (cronwise.folder / "link").symlink_to(mount.path)
        jobs = [f"[jobs.in-{n:03}]\ncwd = '{mount.path}/{n}'" for n in range(100)]
        jobs += [
            "[jobs.program]\ncommand = './link/program'",
            f"[jobs.path]\ncommand = 'date'\nenv = {{PATH = '{mount.path}/bin:/bin'}}",
            f"[jobs.fine]\ncommand = 'date'\nenv = {{PATH = '/bin:{mount.path}/bin'}}",
            "[jobs.fifo-a]\nenv_file = 'pipe'",
            "[jobs.fifo-b]\nenv_file = 'pipe'",
        ]
        text = "\n".join(["[defaults]\nmanual = true\ncommand = 'true'", *jobs])
        (cronwise.folder / "jobs.toml").write_text(text)
        cronwise("apply", "jobs.toml")
        mount.hang(unkillable=True)
        fifo, dead = [each for each in cronwise.json("doctor", status=1) if each["job"]]
        mount.abort()
    assert (fifo["job"], fifo["jobs"]) == ("fifo-a", ["fifo-a", "fifo-b"])
    assert "pipe did not answer" in fifo["message"]
    assert f"{mount.path} did not answer" in dead["message"] and dead["status"] == "problem"
    assert len(dead["jobs"]) == 102 and "fine" not in dead["jobs"]


def test_each_thing_is_asked_once_and_only_until_the_time_is_up():
    patience, release, calls = Patience(60), threading.Event(), []
    for _ in range(2):
        with pytest.raises(NoAnswer, match="the lookup did not answer"):
            patience.ask("the lookup", "key", lambda: calls.append(release.wait()), seconds=0.01)
    release.set()
    wait_for(lambda: calls)
    assert calls == [True]
    with pytest.raises(OutOfTime):
        Patience(-1).reach("/")


def test_a_run_that_is_blocked_in_its_start_is_a_problem(cronwise):
    with dead_mount(cronwise) as mount:
        cronwise("add", "job", "--manual", "--cwd", str(mount.path), "true")
        mount.hang()
        daemon = cronwise.daemon()
        cronwise("run", "job")
        daemon.wait_to_say("run 1 blocked")
        assert "job is blocked entering" in cronwise("check", status=1).stdout
        assert cronwise.json("why", "job")["causes"][-1] == "blocked"
        assert "a run is blocked in its start" in cronwise("doctor", status=1).stdout
        mount.abort()
